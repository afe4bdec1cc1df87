package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	// maxName leaves room for a provider's own prefix, such as mcp__interlock__,
	// within the 64 characters that model APIs allow.
	maxName   = 48
	maxPrefix = 20
	separator = "__"
	tagDigits = 8
)

// portable replaces what some provider or model would refuse in a name.
func portable(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// stem is how every prefixed name of a server begins.
func stem(server string) string {
	server = portable(server)
	return server[:min(len(server), maxPrefix)]
}

// prefixed returns the name of a server's tool or prompt at the endpoint. It
// depends on those two names alone, so that nothing else can ever change it.
// Where server__own would not be portable or could be read in two ways, it
// ends in a tag made of both.
func prefixed(server, own string) string {
	name := server + separator + own
	if len(name) <= maxName && portable(name) == name && strings.Index(name, separator) == len(server) {
		return name
	}
	sum := sha256.Sum256([]byte(server + "\x00" + own))
	name = stem(server) + separator + portable(own)
	return name[:min(len(name), maxName-tagDigits-1)] + "_" + hex.EncodeToString(sum[:])[:tagDigits]
}

// offer is a tool or prompt as its server names it.
type offer struct {
	server *server
	own    string
}

// assignNames returns each offer's name at the endpoint. A server without a
// prefix keeps only the names that nothing else wants, so that no call is ever
// taken over by another server. An offer whose name is taken even so gets "".
func assignNames(offers []offer, reserved func(string) bool) []string {
	names := make([]string, len(offers))
	wanted := make(map[string]int, len(offers))
	for i, o := range offers {
		if names[i] = o.own; !o.server.NoPrefix {
			names[i] = prefixed(o.server.Name, o.own)
		}
		wanted[names[i]]++
	}
	given := make(map[string]bool, len(offers))
	for i, o := range offers {
		if o.server.NoPrefix && (wanted[o.own] > 1 || reserved(o.own)) {
			names[i] = prefixed(o.server.Name, o.own)
		}
		if given[names[i]] {
			names[i] = ""
		}
		given[names[i]] = true
	}
	return names
}

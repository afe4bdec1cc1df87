package policy

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const loopback = "localhost"

// host is a destination. Its name is lower case, and "localhost" for every
// spelling of loopback; a port of 0 is unknown or, in a rule, any.
type host struct {
	name string
	port int
}

// parseHost reads a URL, "host:port" or "user@host:path". The name is empty
// where clients could disagree about it.
func parseHost(text string) host {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || strings.ContainsAny(scheme, "/?#@:") {
		scheme, rest = "", text
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if strings.ContainsAny(rest, `\ `) || strings.Count(rest, "@") > 1 {
		return host{}
	}
	rest = strings.ToLower(rest[strings.IndexByte(rest, '@')+1:])
	name, port, _ := strings.Cut(rest, ":")
	if inner, after, ok := strings.Cut(rest, "]"); ok && rest[0] == '[' {
		name, port = inner[1:], strings.TrimPrefix(after, ":")
	} else if _, err := netip.ParseAddr(rest); err == nil {
		name, port = rest, ""
	}
	h := host{name: strings.TrimSuffix(name, ".")}
	if n, err := strconv.ParseUint(port, 10, 16); err == nil {
		h.port = int(n)
	} else if port == "" {
		h.port = schemePort(strings.ToLower(scheme))
	}
	addr, err := netip.ParseAddr(h.name)
	switch {
	case err == nil && (addr.IsLoopback() || addr.IsUnspecified()), strings.HasSuffix(h.name, "."+loopback):
		h.name = loopback
	case err == nil:
		h.name = addr.Unmap().String()
	case strings.Trim(h.name, "abcdefghijklmnopqrstuvwxyz0123456789.-_*") != "":
		return host{}
	}
	return h
}

func schemePort(scheme string) int {
	switch scheme {
	case "http", "ws":
		return 80
	case "https", "wss":
		return 443
	}
	return 0
}

// within reports whether h is the host outer or one of its subdomains.
// "*.example.com" holds only the subdomains.
func (h host) within(outer host) bool {
	if h.name == "" || outer.name == "" || outer.port != 0 && outer.port != h.port {
		return false
	}
	return Wildcard(outer.name, h.name) || strings.HasSuffix(h.name, "."+outer.name)
}

// keys returns the index keys under which a rule could name h.
func (h host) keys() []string {
	keys := []string{wildKey}
	for name := h.name; name != ""; _, name, _ = strings.Cut(name, ".") {
		keys = append(keys, name)
	}
	return keys
}

func (h host) key() string {
	name := strings.TrimPrefix(h.name, "*.")
	if strings.Contains(name, "*") {
		return wildKey
	}
	return name
}

// rule returns the name of the least rule for h. Loopback ports are different
// programs, so there it names the port.
func (h host) rule() string {
	if h.name == loopback && h.port != 0 {
		return h.name + ":" + strconv.Itoa(h.port)
	}
	return h.name
}

// fetch judges a provider's own web request.
func (j *judge) fetch(url string) {
	h := parseHost(url)
	step := Step{Name: cmp.Or(h.rule(), "An unknown host"), Category: Network, narrowest: Rule{Name: h.rule()}}
	j.guardHost(&step, h)
	j.levels(&step, command{category: Network, host: h})
	if h.name == "" && url != "" {
		j.doubtHost(&step)
	}
	j.add(step)
}

func (j *judge) guardHost(step *Step, h host) {
	if h.name == loopback && slices.Contains(j.Protected.Ports, h.port) {
		step.weigh(Answer{Ask, "Reaching " + h.rule() + " needs approval: the port is Interlock's own.", LevelProtection, nil})
	}
	j.nativeDenies(step, Network, func(deny NativeDeny) bool { return h.within(parseHost(deny.Name)) })
}

// doubtHost makes a step at least Ask if its unknown host could meet a rule.
func (j *judge) doubtHost(step *Step) {
	j.doubt(step, Network, strictKey, "its host", func(rule *entry) bool {
		t := rule.term(Network)
		return t.host.name != "" && (strings.ContainsAny(rule.Name, ".:") || t.host.name == loopback)
	})
}

package capability

import (
	"maps"
	"slices"
	"strings"
)

// Transport is the way in which an MCP server is reached.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	SSE       Transport = "sse"
	WebSocket Transport = "ws"
)

// Server is an MCP server's configuration as written, placeholders unexpanded.
// It may hold secrets: only its Masked form may be shown or stored in clear.
type Server struct {
	Transport Transport         `json:"transport"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	URL       string            `json:"url,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	// Permissions holds the other keys that change what the server may do or is
	// given (trust, envFile, headersHelper...), each value as canonical JSON.
	Permissions map[string]string `json:"permissions,omitempty"`
}

// Digest identifies the configuration together with the local programs that it
// names. Secret values stay out of it.
func (s Server) Digest(programs []File) Digest { return s.Masked().MaskedDigest(programs) }

// MaskedDigest is the Digest of the configuration whose masked form this is.
func (s Server) MaskedDigest(programs []File) Digest {
	e := newEncoder("server")
	e.strings(string(s.Transport), s.Command, s.Dir, s.URL)
	e.strings(s.Args...)
	for _, table := range []map[string]string{s.Env, s.Headers, s.Permissions} {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(table)) {
			pairs = append(pairs, key, table[key])
		}
		e.strings(pairs...)
	}
	for _, program := range programs {
		e.strings(program.Path, string(program.Digest))
	}
	return e.digest()
}

// Target returns the URL, or the command line as a person would type it.
func (s Server) Target() string {
	if s.Command == "" {
		return s.URL
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'|&;<>") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Redacted returns a copy in which each value has gone through redact.
func (s Server) Redacted(redact func(string) string) Server {
	return s.rewrite(func(_, value string) string { return redact(value) })
}

// rewrite returns a copy with each value replaced, in a fixed order. The key
// is what names the value: its variable, its header or the flag before it.
func (s Server) rewrite(replace func(key, value string) string) Server {
	out := Server{Transport: s.Transport, Command: replace("", s.Command), Dir: replace("", s.Dir), URL: replace("", s.URL)}
	flag, command := "", login{guess: true}
	command.password(s.Command)
	for _, arg := range s.Args {
		if strings.HasPrefix(arg, "--") {
			flag = ""
		}
		if at := command.password(arg); at >= 0 {
			out.Args, flag = append(out.Args, arg[:at]+replace("--password", arg[at:])), ""
			continue
		}
		out.Args = append(out.Args, replace(flag, arg))
		if flag == "" && strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") || flag != "" && isShortFlag(arg) {
			flag = arg
		} else {
			flag = ""
		}
	}
	table := func(in map[string]string) map[string]string {
		if len(in) == 0 {
			return nil
		}
		replaced := make(map[string]string, len(in))
		for _, key := range slices.Sorted(maps.Keys(in)) {
			replaced[key] = replace(key, in[key])
		}
		return replaced
	}
	out.Env, out.Headers, out.Permissions = table(s.Env), table(s.Headers), table(s.Permissions)
	return out
}

func isShortFlag(arg string) bool { return len(arg) == 2 && arg[0] == '-' }

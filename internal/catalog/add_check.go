package catalog

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

func checkName(name string) error {
	switch {
	case name == "":
		return fault.Field("name", "Give the server a name.")
	case len(name) > maxServerName || strings.Trim(name, nameLetters) != "" || strings.ContainsAny(name[:1], "_-."):
		return fault.Field("name", "A server's name has up to %d letters, digits, dots, hyphens and underscores, and starts with a letter or a digit.", maxServerName)
	}
	return nil
}

// checkServer repeats no value, since any may be a secret.
func checkServer(s capability.Server) error {
	remote := s.Transport == capability.HTTP || s.Transport == capability.SSE
	switch {
	case len(encode(s)) > maxServerConfig:
		return fault.Field("command", "A server's configuration can have 256 KiB at most.")
	case s.Command != "" && s.URL != "":
		return fault.Field("url", "Give a command or a URL, not both.")
	case !remote && s.Transport != capability.Stdio:
		return fault.Field("transport", "Interlock connects over stdio, http or sse.")
	case remote && (len(s.Env) > 0 || len(s.Args) > 0 || s.Dir != ""):
		return fault.Field("env", "A server at a URL takes headers, but no variables, arguments or folder.")
	case remote:
		return checkURL(s.URL)
	case strings.TrimSpace(s.Command) == "":
		return fault.Field("command", "Give the command that starts the server, or its URL.")
	case strings.TrimSpace(s.Command) != s.Command:
		return fault.Field("command", "The command has a space at one end. Remove it.")
	case len(s.Headers) > 0:
		return fault.Field("headers", "Only a server at a URL takes headers.")
	case slices.ContainsFunc(append([]string{s.Command, s.Dir}, s.Args...), func(word string) bool { return strings.ContainsRune(word, 0) }):
		return fault.Field("command", "The command has a null character.")
	case strings.ContainsFunc(s.Command, unicode.IsSpace) && !filepath.IsAbs(s.Command) && !strings.ContainsAny(strings.Fields(s.Command)[0], `/\$`):
		return fault.Field("command", "The command is the program alone. Give what follows it as arguments.")
	}
	return nil
}

func checkURL(address string) error {
	if strings.HasPrefix(address, "${") {
		return nil
	}
	filled, _ := capability.ExpandText(address, func(string) (string, bool) { return "1", true })
	if u, err := url.Parse(filled); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fault.Field("url", "The URL must be a whole address that starts with https:// or http://.")
	}
	return nil
}

func checkTables(s capability.Server) error {
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "= \t\r\n\x00") || strings.ContainsRune(value, 0) {
			return fault.Field("env", "Write each variable as NAME=value, with no space in its name.")
		}
	}
	for name, value := range s.Headers {
		if name == "" || strings.Trim(name, nameLetters) != "" || strings.ContainsFunc(value, unicode.IsControl) {
			return fault.Field("headers", "Write each header as Name: value, on one line and with no space in its name.")
		}
	}
	return nil
}

// ParsePairs reads variables ("NAME=value") or headers ("Name: value"), as field
// is "env" or "headers". Blank lines are skipped.
func ParsePairs(field string, lines []string) (map[string]string, error) {
	separator, form := "=", "NAME=value"
	if field == "headers" {
		separator, form = ":", "Name: value"
	}
	pairs := map[string]string{}
	for i, line := range lines {
		name, value, ok := strings.Cut(strings.TrimSuffix(line, "\r"), separator)
		if name = strings.TrimSpace(name); field == "headers" {
			value = strings.TrimSpace(value)
		}
		switch _, twice := pairs[name]; {
		case !ok && name == "":
		case !ok:
			return nil, fault.Field(field, "Entry %d of %s is not written as %s.", i+1, field, form)
		case twice:
			return nil, fault.Field(field, "%s is given twice.", name)
		default:
			pairs[name] = value
		}
	}
	return pairs, nil
}

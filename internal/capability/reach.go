package capability

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Words returns the command and its arguments, with the value of --flag=value
// on its own and the script of "sh -c" cut into words.
func (s Server) Words() []string {
	if s.Command == "" {
		return nil
	}
	words := []string{s.Command}
	for i, arg := range s.Args {
		flag, value, joined := strings.Cut(arg, "=")
		switch {
		case i > 0 && takesScript(s.Args[i-1]):
			words = append(words, scriptWords(arg)...)
		case joined && strings.HasPrefix(flag, "-"):
			words = append(words, flag, value)
		default:
			words = append(words, arg)
		}
	}
	return words
}

// takesScript reports whether a flag is a shell's "-c", alone or last among others.
func takesScript(flag string) bool {
	flag = strings.ToLower(flag)
	return flag == "/c" || flag == "-command" || len(flag) > 1 && flag[0] == '-' && strings.TrimLeft(flag[1:], "eilux") == "c"
}

// Lines returns the words of everything that the configuration may have run: the
// command; the same cut at its spaces, as some providers do; and its helpers.
func (s Server) Lines() [][]string {
	lines := [][]string{s.Words()}
	if words := scriptWords(s.Command); len(words) > 1 {
		lines = append(lines, words)
	}
	for _, key := range []string{"headersHelper", "http_headers_helper"} {
		if value := s.Permissions[key]; value != "" {
			helper, _ := jsontext.AppendUnquote(nil, []byte(value)) // what is not a string runs nothing
			lines = append(lines, scriptWords(string(helper)))
		}
	}
	return lines
}

func scriptWords(script string) []string {
	var quote rune
	return strings.FieldsFunc(script, func(r rune) bool {
		switch {
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
			return true
		case r == quote:
			quote = 0
			return true
		}
		return quote == 0 && strings.ContainsRune(" \t\n;&|()", r)
	})
}

// Reach is what a configuration names. The server may well reach more.
type Reach struct {
	Paths     []string `json:"paths,omitempty"`
	Addresses []string `json:"addresses,omitempty"` // scheme and host
}

// Reach returns the paths and addresses that the configuration names, without secrets.
func (s Server) Reach() Reach {
	s = s.Masked()
	var reach Reach
	if s.Dir != "" {
		reach.Paths = append(reach.Paths, s.Dir)
	}
	words := append(slices.Concat(s.Lines()...), s.URL)
	for _, value := range s.Env {
		words = append(words, value)
	}
	for _, word := range words {
		if key, value, ok := strings.Cut(word, "="); ok && !strings.ContainsAny(key, `/\:`) {
			word = value
		}
		scheme, rest, isURL := strings.Cut(word, "://")
		_, afterPlaceholder := nextPlaceholder(word)
		switch {
		case isURL && strings.HasPrefix(rest, "/"):
			reach.Paths = append(reach.Paths, rest)
		case isURL && !strings.ContainsAny(scheme, ` "{`):
			host := rest[:strings.IndexAny(rest+"/", "/?#; ")]
			reach.Addresses = append(reach.Addresses, scheme+"://"+host[strings.LastIndexByte(host, '@')+1:])
		case isPath(word) && word != "/c", word == ".", word == "~",
			strings.HasPrefix(word, "${") && afterPlaceholder > 0 && strings.HasPrefix(word[afterPlaceholder:], "/"):
			reach.Paths = append(reach.Paths, word)
		}
	}
	slices.Sort(reach.Paths)
	slices.Sort(reach.Addresses)
	return Reach{slices.Compact(reach.Paths), slices.Compact(reach.Addresses)}
}

// Program returns the name of the program that a word runs, on any system.
func Program(word string) string {
	name := path.Base(strings.ReplaceAll(word, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

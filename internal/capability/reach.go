package capability

import (
	"path"
	"slices"
	"strings"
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
		case i > 0 && slices.Contains([]string{"-c", "-lc", "-ic", "/c", "-Command"}, s.Args[i-1]):
			words = append(words, scriptWords(arg)...)
		case joined && strings.HasPrefix(flag, "-"):
			words = append(words, flag, value)
		default:
			words = append(words, arg)
		}
	}
	return words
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
	words := append(s.Words(), s.URL)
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

// program returns the name of the program that a word runs, on any system.
func program(word string) string {
	name := path.Base(strings.ReplaceAll(word, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

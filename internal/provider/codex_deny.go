package provider

import (
	"slices"
	"strings"

	"interlock/internal/policy"
)

// maxSpellings bounds the commands that one rule's alternatives multiply out to.
const maxSpellings = 1024

// codexDenies reads the forbidden prefixes of a .rules file. The language is
// Starlark, which is not run: only rules written out in literals count.
func codexDenies(text string) []policy.NativeDeny {
	var denies []policy.NativeDeny
	var (
		pattern             [][]string
		key, word, decision string
		depth               int // of the brackets open in a call of prefix_rule
		literal             bool
	)
	for text != "" {
		var token string
		var quoted bool
		token, quoted, text = nextStarlark(text)
		switch {
		case quoted && depth > 0 && key == "decision":
			decision = token
		case quoted && key == "pattern" && depth == 2:
			pattern = append(pattern, []string{token})
		case quoted && key == "pattern" && depth == 3:
			pattern[len(pattern)-1] = append(pattern[len(pattern)-1], token)
		case quoted, token == "", token == ",":
		case depth == 0 && token == "(" && word == "prefix_rule":
			pattern, key, decision, depth, literal = nil, "pattern", "", 1, true
		case depth == 0:
			word = token
		case token == "=" && depth == 1:
			key = word
		case token == "[" || token == "(":
			if depth++; key == "pattern" && depth == 3 {
				pattern = append(pattern, nil)
			}
		case token == "]" || token == ")":
			if depth--; depth == 0 && literal && decision == "forbidden" {
				denies = append(denies, prefixDenies(pattern)...)
			}
		default:
			word, literal = token, literal && (key != "pattern" || depth == 1 && token != "+")
		}
	}
	return denies
}

// nextStarlark cuts off a string, a word or one sign. White space and comments give "".
func nextStarlark(text string) (token string, quoted bool, rest string) {
	switch c := text[0]; c {
	case ' ', '\t', '\r', '\n':
		return "", false, text[1:]
	case '#':
		_, rest, _ = strings.Cut(text, "\n")
		return "", false, rest
	case '"', '\'':
		quote := text[:1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
			quote = triple
		}
		var value strings.Builder
		for rest = text[len(quote):]; rest != "" && !strings.HasPrefix(rest, quote); rest = rest[1:] {
			if rest[0] == '\\' && len(rest) > 1 {
				rest = rest[1:]
			}
			value.WriteByte(rest[0])
		}
		return value.String(), true, strings.TrimPrefix(rest, quote)
	}
	end := strings.IndexAny(text, " \t\r\n#\"'()[],=+")
	if end < 0 {
		end = len(text)
	}
	return text[:max(end, 1)], false, text[max(end, 1):]
}

// prefixDenies spells out a pattern that has alternatives for each of its words.
func prefixDenies(pattern [][]string) []policy.NativeDeny {
	if len(pattern) == 0 {
		return nil
	}
	denies := []policy.NativeDeny{{Category: policy.Shell}}
	for _, words := range pattern {
		var longer []policy.NativeDeny
		for _, deny := range denies {
			for _, word := range words[:min(len(words), maxSpellings-len(longer))] {
				longer = append(longer, policy.NativeDeny{Category: policy.Shell, Name: strings.TrimSpace(deny.Name + " " + word)})
			}
		}
		denies = longer
	}
	return slices.DeleteFunc(denies, func(deny policy.NativeDeny) bool { return deny.Name == "" })
}

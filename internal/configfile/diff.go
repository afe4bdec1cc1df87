package configfile

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
)

const hidden = "•••"

// Diff returns the change as a unified diff that is safe to show. Nothing can tell
// which of a foreign file's values are secret, so it hides every comment, long
// number and string value except those that the edit wrote or was told to Show.
func (p Plan) Diff() string {
	return udiff.Unified(p.Path, p.Path, p.masked(p.Before), p.masked(p.After))
}

func (p Plan) masked(content Content) string {
	text, isTOML := Text(content.Bytes), filepath.Ext(p.Path) == ".toml"
	var out strings.Builder
	depth, header := 0, false // TOML: open brackets, and whether they are a table header's
	for i := 0; i < len(text); {
		c, end := text[i], i+1
		token := text[i:end]
		switch {
		case c == '"' || c == '\'':
			end = quotedEnd(text, i)
			token = text[i:end]
			rest := bytes.TrimLeft(text[end:], " \t")
			if isKey := header || len(rest) > 0 && strings.IndexByte(":=.", rest[0]) >= 0; !isKey {
				token = p.maskString(token)
			}
		case c == '#' && isTOML:
			end, token = lineEnd(text, i), []byte("# "+hidden)
		case c == '/' && commentEnd(text, i) > i:
			end = commentEnd(text, i)
			token = maskLines("// "+hidden, text[i:end])
		case '0' <= c && c <= '9':
			end = len(text) - len(bytes.TrimLeft(text[i:], "0123456789"))
			if token = text[i:end]; len(token) > 5 && !p.shown[string(token)] {
				token = []byte(hidden)
			}
		case c == '[' && isTOML:
			header = header || depth == 0 && len(bytes.TrimSpace(text[bytes.LastIndexByte(text[:i], '\n')+1:i])) == 0
			depth++
		case c == ']' && isTOML:
			depth--
			header = header && depth > 0
		case c == '\r':
			token = nil
		}
		out.Write(token)
		i = end
	}
	return out.String()
}

func (p Plan) maskString(token []byte) []byte {
	value := token[1:max(1, len(token)-1)]
	if unquoted, err := jsontext.AppendUnquote(nil, token); err == nil {
		value = unquoted
	}
	if !p.shown[string(value)] {
		return maskLines(`"`+hidden+`"`, token)
	}
	if query := bytes.IndexByte(token, '?'); query > 0 && bytes.Contains(token[:query], []byte("://")) {
		return []byte(string(token[:query+1]) + hidden + string(token[:1]))
	}
	return token
}

// maskLines stands in for a token on as many lines, so that line numbers stay true.
func maskLines(mask string, token []byte) []byte {
	return []byte(mask + strings.Repeat("\n"+hidden, bytes.Count(token, []byte("\n"))))
}

// quotedEnd returns the offset after the JSON or TOML string that opens at i.
func quotedEnd(text []byte, i int) int {
	quote := text[i : i+1]
	if triple := bytes.Repeat(quote, 3); bytes.HasPrefix(text[i:], triple) {
		quote = triple
	}
	for i += len(quote); i < len(text); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		} else if bytes.HasPrefix(text[i:], quote) {
			return len(text) - len(bytes.TrimLeft(text[i:], string(quote[:1]))) // a triple quote may be preceded by quotes of its content
		}
	}
	return len(text)
}

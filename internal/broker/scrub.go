package broker

import (
	"cmp"
	"html"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/vault"
)

// maxEscape is the length of the longest escape: two \u escapes, each within two more strings.
const maxEscape = 18

// scrubber removes one credential from what a server says. The vault finds whole
// spellings of many secrets. A server may escape any one character in its own way,
// so this matches those spellings character by character.
type scrubber struct {
	forms  []string // longest first
	starts *[256]bool
}

func newScrubber(secrets ...string) scrubber {
	s := scrubber{starts: new([256]bool)}
	for _, secret := range secrets {
		s.forms = append(s.forms, secret)
		for _, form := range vault.Encodings(secret) {
			if len(form) >= vault.MinSecret {
				s.forms = append(s.forms, form)
			}
		}
	}
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	s.forms = slices.Compact(s.forms)
	for _, form := range append([]string{"%", `\`, "&", "+"}, s.forms...) {
		s.starts[form[0]] = true
	}
	return s
}

// reach is the most text that one spelling of the credential can take.
func (s scrubber) reach() int { return maxEscape * len(s.forms[0]) }

func (s scrubber) text(text string) string { return s.head(text, len(text)) }

// head returns text up to limit, with the credential masked. One that begins before
// the limit goes whole, if text holds what follows up to the scrubber's reach.
func (s scrubber) head(text string, limit int) string {
	limit = min(limit, len(text))
	var out strings.Builder
	copied := 0
	for i := 0; i < limit; i++ {
		if !s.starts[text[i]] {
			continue
		}
		for _, form := range s.forms {
			if n := spelled(text[i:], form); n > 0 {
				out.WriteString(text[copied:i])
				out.WriteString(capability.Mask)
				copied = i + n
				i = copied - 1
				break
			}
		}
	}
	if copied == 0 {
		return text[:limit]
	}
	out.WriteString(text[min(copied, limit):limit])
	return out.String()
}

// spelled returns the length of the start of text that spells form, or -1.
func spelled(text, form string) int {
	for i := range len(form) {
		if i == len(text) {
			return -1
		}
		for meant, width := range escapes(text[i:]) {
			if rest, ok := strings.CutPrefix(form[i:], meant); ok {
				if n := spelled(text[i+width:], rest); n >= 0 {
					return i + width + n
				}
			}
		}
		if text[i] != form[i] {
			return -1
		}
	}
	return len(form)
}

// escapes yields what the start of text may stand for in a URL, a string or a page, and its length.
func escapes(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		switch text[0] {
		case '+':
			yield(" ", 1)
		case '%':
			if b, ok := hexByte(text[1:]); ok && yield(b, 3) && b == "%" {
				if b, ok = hexByte(text[3:]); ok {
					yield(b, 5)
				}
			}
		case '&':
			if end := strings.IndexByte(text[:min(len(text), maxEscape)], ';'); end > 1 {
				yield(html.UnescapeString(text[:end+1]), end+1)
			}
		case '\\':
			// Each string around a string doubles the backslashes.
			for n := 1; n < min(len(text), 8) && text[n-1] == '\\'; n++ {
				if meant, width := afterBackslash(text[n:], n); !yield(meant, n+width) {
					return
				}
			}
		}
	}
}

// afterBackslash reads what follows a run of that many backslashes.
func afterBackslash(text string, run int) (meant string, width int) {
	const unit = len("u0000")
	if b, ok := hexByte(text[1:]); ok && text[0] == 'x' {
		return b, 3
	}
	if text[0] != 'u' || len(text) < unit {
		return text[:1], 1
	}
	if decoded, err := jsontext.AppendUnquote(nil, `"\`+text[:unit]+`"`); err == nil {
		return string(decoded), unit
	}
	if pair := 2*unit + run; len(text) >= pair {
		if decoded, err := jsontext.AppendUnquote(nil, `"\`+text[:unit]+`\`+text[unit+run:pair]+`"`); err == nil {
			return string(decoded), pair
		}
	}
	return text[:1], 1
}

func hexByte(text string) (string, bool) {
	if len(text) < 2 {
		return "", false
	}
	b, err := strconv.ParseUint(text[:2], 16, 8)
	return string([]byte{byte(b)}), err == nil
}

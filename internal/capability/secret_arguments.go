package capability

import (
	"slices"
	"strings"
)

// MaskArguments hides the credentials in a call's arguments, a command line or a
// log: known tokens, URLs' passwords and values whose name says what they are.
// Random-looking values stay, since there they are mostly ids.
func MaskArguments(text string) string { return replaceSpans(text, argumentSecrets(text)) }

// MaskWords is MaskArguments, but ends each mask at the first character that
// means something to a shell.
func MaskWords(text string) string {
	var spans []span
	for _, at := range argumentSecrets(text) {
		if i := strings.IndexAny(text[at.start:at.end], " \t\r\n\"'`\\;|&<>()"); i >= 0 {
			at.end = at.start + len(strings.TrimSuffix(text[at.start:at.start+i], "$"))
		}
		if at.end > at.start {
			spans = append(spans, at)
		}
	}
	return replaceSpans(text, spans)
}

func argumentSecrets(text string) []span {
	f := finder{text: text}
	f.pairs()
	f.spans = slices.DeleteFunc(f.spans, func(at span) bool {
		return hasEverydayName(text[:at.start]) && !looksRandom(text[at.start:at.end])
	})
	if strings.Contains(text, "@") {
		f.userinfo()
	}
	f.tokens(false)
	return f.merged()
}

// hasEverydayName reports whether the text before a value ends in a name that
// means a secret in a configuration, but in arguments mostly does not.
func hasEverydayName(before string) bool {
	before = strings.TrimRight(before, "\\\"':= ")
	start := len(before)
	for start > 0 && isWord(before[start-1]) {
		start--
	}
	return slices.Contains([]string{"key", "keys", "session", "session_id", "signature", "salt"}, before[start:])
}

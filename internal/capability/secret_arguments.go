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
func MaskWords(text string) string { return maskWords(text, argumentSecrets(text)) }

// MaskSource is MaskWords for a script or for prose, where what follows a
// secret's name is mostly code. There it masks only a quoted value, one with a
// digit, or that of a VARIABLE=.
func MaskSource(text string) string {
	return maskWords(text, slices.DeleteFunc(argumentSecrets(text), func(at span) bool {
		value, before := text[at.start:at.end], text[:at.start]
		if strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") || strings.HasPrefix(text[at.end:], "@") {
			return false
		}
		word, _, _ := strings.Cut(value, " ")
		variable := len(before) > 1 && before[len(before)-1] == '=' && isUpper(before[len(before)-2])
		return strings.ContainsAny(word, "([") || !variable && len(word) < 2*minToken && !isKnownToken(word) && !strings.ContainsAny(word, "0123456789=")
	}))
}

func maskWords(text string, secrets []span) string {
	var spans []span
	for _, at := range secrets {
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
	f.logins()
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
	return slices.Contains([]string{"key", "keys", "session", "session_id", "signature", "salt", "pin", "secret_id"}, before[start:])
}

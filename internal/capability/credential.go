package capability

import (
	"slices"
	"strings"
)

// CredentialLine returns the number of the first line in which MaskText finds more than an example, or 0.
func CredentialLine(text string) int {
	f := finder{text: text}
	f.userinfo()
	f.tokens(false)
	for _, at := range f.merged() {
		if !isExample(text[:at.start], text[at.start:at.end]) {
			return strings.Count(text[:at.start], "\n") + 1
		}
	}
	return 0
}

// isExample reports whether a value is what manuals write in a credential's place.
func isExample(before, value string) bool {
	lower := strings.ToLower(value)
	switch {
	case strings.HasSuffix(before, "//"+value+":"): // the user's name again
		return true
	case len(value) > 2 && slices.Contains([]string{"<>", "[]", "{}"}, value[:1]+value[len(value)-1:]):
		return true
	case strings.HasSuffix(lower, "example"), strings.HasSuffix(lower, "xxxxxxxx"), strings.Trim(lower, "x*") == "", value == "%s":
		return true
	}
	letters := strings.NewReplacer("_", "", "-", "").Replace(lower)
	for _, word := range []string{"your", "my", "db", "secret", "password", "passwd", "pass", "pwd", "pw", "token", "username", "changeme", "here"} {
		letters = strings.TrimPrefix(letters, word)
	}
	return letters == ""
}

package views

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// runs cuts text into what can be shown as it is (false) and the names of the
// characters that cannot be seen or that change how their neighbours look (true).
func runs(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, previous := 0, rune(0)
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			name := ""
			if r == utf8.RuneError && size == 1 {
				name = fmt.Sprintf("0x%02X", text[i])
			} else if invisible(r, previous) {
				name = fmt.Sprintf("U+%04X", r)
			}
			if name != "" {
				if !yield(text[start:i], false) || !yield(name, true) {
					return
				}
				start = i + size
			}
			i, previous = i+size, r
		}
		yield(text[start:], false)
	}
}

func invisible(r, previous rune) bool {
	const emojiStyle, blankBraille = '\ufe0f', '\u2800'
	switch {
	case r < utf8.RuneSelf:
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	case r == emojiStyle:
		return !unicode.Is(unicode.So, previous)
	default:
		return !unicode.IsPrint(r) || r == blankBraille ||
			unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	}
}

// PlainText is Text for where there is no markup.
func PlainText(text string) string {
	var plain strings.Builder
	for run, named := range runs(text) {
		if named {
			run = "‹" + run + "›"
		}
		plain.WriteString(run)
	}
	return plain.String()
}

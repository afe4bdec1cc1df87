// Package clip cuts text to a length or into lines, and never within a character.
package clip

import "strings"

// Bytes returns the valid UTF-8 among the first limit bytes of text.
func Bytes(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// Marked is Bytes with an ellipsis after the cut. Text that fits stays as it is.
func Marked(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Bytes(text, limit) + "…"
}

// Letters returns at most limit characters, of which the last is an ellipsis if text was cut.
func Letters(text string, limit int) string {
	if letters := []rune(text); len(letters) > limit {
		return string(letters[:limit-1]) + "…"
	}
	return text
}

// Lines returns the lines that hold something, trimmed.
func Lines(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, line)
		}
	}
	return all
}

package views

import (
	"strings"

	"interlock/internal/capability"
)

// patchOf returns a file's hunks, or a field's two values in the same form.
func patchOf(change capability.Change) string {
	return hunks(change.Patch) + prefixed("-", change.Before) + prefixed("+", change.After)
}

// hunks leaves out the two lines that name the file of a unified diff.
func hunks(patch string) string {
	if !strings.HasPrefix(patch, "--- ") {
		return patch
	}
	return patch[strings.Index(patch, "\n@@")+1:]
}

func prefixed(sign, value string) string {
	if value == "" {
		return ""
	}
	return sign + strings.ReplaceAll(value, "\n", "\n"+sign) + "\n"
}

// diffClass returns the class of one line of a unified diff.
func diffClass(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "-"):
		return "removed"
	case strings.HasPrefix(line, "@@"):
		return "hunk"
	default:
		return ""
	}
}

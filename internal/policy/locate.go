package policy

import (
	"path/filepath"
	"strings"

	"interlock/internal/shell"
)

// Locate returns where a path that was given to a provider's own tool leads.
func (e *Env) Locate(name string) string { return e.resolve(e.absolute(name)) }

// absolute completes such a path, and follows no link.
func (e *Env) absolute(name string) string {
	name = filepath.ToSlash(name)
	if rest, ok := strings.CutPrefix(name, "~/"); ok && e.Home != "" {
		return e.Home + "/" + rest
	}
	if !shell.IsAbs(name) && e.Dir != "" {
		return e.Dir + "/" + name
	}
	return name
}

// Holds reports whether the folder, wherever its path leads, is or holds a located file.
func (e *Env) Holds(folder, name string) bool { return e.inside(name, e.Locate(folder)) }

// Exactly returns the pattern that covers one path, whatever characters it has.
func Exactly(path string) string { return escapeGlob(filepath.ToSlash(path)) }

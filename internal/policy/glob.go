package policy

import (
	"cmp"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"interlock/internal/shell"
)

const globChars = `*?[{\`

// glob is a rule's path pattern made absolute. It covers what it matches and
// everything inside that.
type glob string

// floats reports whether a pattern applies at any depth: it has no folder part.
func floats(pattern string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	return strings.HasPrefix(pattern, "**/") || !strings.Contains(pattern, "/") && pattern != "~" && pattern != "." && pattern != ""
}

// anchor makes a pattern absolute: "~/" is the home folder, and a relative
// pattern with a folder part starts at the project.
func (e *Env) anchor(pattern string) glob {
	switch {
	case floats(pattern):
		pattern = "**/" + strings.TrimPrefix(pattern, "**/")
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		pattern = escapeGlob(cmp.Or(e.Home, "~")) + pattern[1:]
	case !shell.IsAbs(pattern):
		pattern = escapeGlob(e.root()) + "/" + pattern
	}
	return glob(e.fold(path.Clean(pattern)))
}

func (e *Env) root() string { return cmp.Or(e.Project, e.Dir, ".") }

func (e *Env) fold(name string) string {
	if e.FoldCase {
		return strings.ToLower(name)
	}
	return name
}

func (e *Env) resolve(name string) string {
	if e.Resolve == nil || !shell.IsAbs(name) {
		return path.Clean(name)
	}
	return e.Resolve(name)
}

// inside reports whether name is the folder or lies in it.
func (e *Env) inside(name, folder string) bool {
	rest, ok := strings.CutPrefix(e.fold(name), e.fold(strings.TrimSuffix(folder, "/")))
	return ok && folder != "" && (rest == "" || rest[0] == '/')
}

func (g glob) covers(name string) bool {
	return doublestar.MatchUnvalidated(string(g), name) ||
		doublestar.MatchUnvalidated(strings.TrimSuffix(string(g), "/")+"/**", name)
}

// base returns the folder or file that the pattern's literal start names.
func (g glob) base() string {
	if !strings.ContainsAny(string(g), globChars) {
		return string(g)
	}
	base, _ := doublestar.SplitPattern(string(g))
	return base
}

// globKey is the last literal segment of a pattern, which every path that the
// pattern covers must hold.
func globKey(pattern string) string {
	key := wildKey
	if strings.Contains(pattern, "{") {
		pattern = pattern[:strings.Index(pattern, "{")+1]
	}
	for segment := range strings.SplitSeq(path.Clean(pattern), "/") {
		if strings.Trim(segment, ".~") != "" && !strings.ContainsAny(segment, globChars) {
			key = strings.ToLower(segment)
		}
	}
	return key
}

func escapeGlob(name string) string {
	if !strings.ContainsAny(name, globChars) {
		return name
	}
	var b strings.Builder
	for _, r := range name {
		if strings.ContainsRune(globChars+"]}", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

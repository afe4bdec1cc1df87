package policy

import (
	"path"
	"slices"
	"strings"

	"interlock/internal/shell"
)

// file is a path that would be written.
type file struct {
	env     *Env
	real    string // after symbolic links
	written string // before them
	open    bool   // part of it could be any text, so it is left as it is
	tree    bool   // everything inside it changes too
	fills   bool   // it may be a folder that gets files from elsewhere
	// uncertain is true when it stands for files that cannot be listed.
	uncertain bool
}

func (e *Env) file(w shell.Write) file {
	name := string(w.Path)
	f := file{env: e, real: name, written: name, open: w.Path.Open(), tree: w.Tree, fills: w.Fills}
	if f.open {
		return f
	}
	f.written = path.Clean(name)
	if folder, base := path.Split(name); w.Entry && strings.Trim(base, ".") != "" {
		f.real = path.Join(e.resolve(folder), base)
	} else {
		f.real = e.resolve(name)
	}
	return f
}

func (f file) name() string { return shell.Word(f.real).String() }

// files judges the paths given to a provider's own editing tool.
func (j *judge) files(names []string) {
	if len(names) == 0 {
		j.add(j.unreadable(FileWrites, "An unnamed file", "The file to be written is not known."))
	}
	for _, name := range names {
		j.add(j.write(j.env.file(shell.Write{Path: shell.Word(j.env.absolute(name))})))
	}
}

func (j *judge) write(f file) Step {
	step := Step{Name: f.name(), Category: FileWrites}
	if shell.Word(f.real).Literal() {
		step.narrowest = Rule{Name: escapeGlob(f.real)}
	}
	j.protectFile(&step, f)
	j.nativeDenies(&step, FileWrites, func(deny NativeDeny) bool { return f.touches(j.env.anchor(deny.Name)) })
	j.levels(&step, f)
	return step
}

// touches reports whether writing f changes something that g covers.
func (f file) touches(g glob) bool {
	return g.covers(f.env.fold(f.real)) || f.written != f.real && g.covers(f.env.fold(f.written)) || f.holds(g)
}

// holds reports whether f is a whole tree with the start of g in it. What lies
// in the project counts only if it exists: most projects have no hook settings.
func (f file) holds(g glob) bool {
	base := g.base()
	if !f.tree || !f.env.inside(base, f.real) {
		return false
	}
	return f.env.Glob == nil || !f.env.inside(base, f.env.root()) || f.env.Glob(escapeGlob(base)) != nil
}

// couldTouch reports whether a path with a computed part may turn out to be one that g covers.
func (f file) couldTouch(g glob) bool {
	prefix, suffix := shell.Word(f.env.fold(f.real)).Ends()
	if pattern, floating := strings.CutPrefix(string(g), "**/"); floating {
		end := pattern[strings.LastIndexAny(pattern, "*?]}")+1:]
		return strings.HasSuffix(end, suffix) || strings.HasSuffix(suffix, end)
	}
	return f.open || strings.HasPrefix(g.base(), prefix) || g.base() != string(g) && strings.HasPrefix(prefix, g.base())
}

// matching lets no Allow match by a link's name alone, or a path that could be anywhere.
func (f file) matching(index index) []*entry {
	if len(index) == 0 {
		return nil
	}
	var matches []*entry
	for _, key := range pathKeys(f.real + "/" + f.written) {
		for _, rule := range index[key] {
			g := f.env.anchor(rule.Name)
			if rule.Decision == Allow && !f.open && g.covers(f.env.fold(f.real)) || rule.Decision != Allow && f.touches(g) {
				matches = append(matches, rule)
			}
		}
	}
	if f.tree {
		for _, rule := range index[strictKey] {
			if f.holds(f.env.anchor(rule.Name)) && !slices.Contains(matches, rule) {
				matches = append(matches, rule)
			}
		}
	}
	return matches
}

// pathKeys returns the index keys under which a glob could cover a path.
func pathKeys(name string) []string {
	keys := strings.Split(strings.ToLower(wildKey+"/"+name), "/")
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (f file) within(a, b *entry) bool {
	return f.env.anchor(b.Name).covers(string(f.env.anchor(a.Name)))
}

package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// file is a path that would be written.
type file struct {
	env     *Env
	real    string // after symbolic links
	written string // before them
	tree    bool   // everything inside it changes too
}

func (e *Env) file(name string, tree bool) file {
	return file{env: e, real: e.resolve(name), written: path.Clean(name), tree: tree}
}

// files judges the paths given to a provider's own editing tool.
func (j *judge) files(names []string) {
	if len(names) == 0 {
		j.unreadable(FileWrites, "An unnamed file", "The file to be written is not known.")
	}
	for _, name := range names {
		name = filepath.ToSlash(name)
		if rest, ok := strings.CutPrefix(name, "~/"); ok && j.env.Home != "" {
			name = j.env.Home + "/" + rest
		} else if !isAbs(name) && j.env.Dir != "" {
			name = j.env.Dir + "/" + name
		}
		j.add(j.write(j.env.file(name, false)))
	}
}

func (j *judge) write(f file) Step {
	step := Step{Name: f.real, Category: FileWrites, narrowest: Rule{Name: escapeGlob(f.real)}}
	j.protectFile(&step, f)
	j.nativeDenies(&step, FileWrites, func(deny NativeDeny) bool { return f.touches(j.env.anchor(deny.Name)) })
	j.levels(&step, f)
	return step
}

func (j *judge) protectFile(step *Step, f file) {
	if j.guards == nil {
		for _, name := range j.Protected.Paths {
			guard := j.env.anchor(filepath.ToSlash(name))
			j.guards = append(j.guards, guard)
			if base := guard.base(); base == string(guard) {
				j.guards = append(j.guards, glob(j.env.fold(escapeGlob(j.env.resolve(base)))))
			}
		}
	}
	if slices.ContainsFunc(j.guards, f.touches) {
		step.weigh(Answer{Deny, "Changing " + f.written + " is denied: it holds Interlock's data or the hook settings, which only a person may change.", LevelProtection, nil})
	}
}

// touches reports whether writing f changes something that g covers.
func (f file) touches(g glob) bool {
	return g.covers(f.env.fold(f.real)) || f.written != f.real && g.covers(f.env.fold(f.written)) ||
		f.tree && f.env.inside(g.base(), f.real)
}

// matching lets no Allow match by a link's name alone.
func (f file) matching(index index) []*Rule {
	if len(index) == 0 {
		return nil
	}
	keys := strings.Split(strings.ToLower(wildKey+"/"+f.real+"/"+f.written), "/")
	slices.Sort(keys)
	var matches []*Rule
	for _, key := range slices.Compact(keys) {
		for _, rule := range index[key] {
			g := f.env.anchor(rule.Name)
			if g.covers(f.env.fold(f.real)) || rule.Decision != Allow && g.covers(f.env.fold(f.written)) {
				matches = append(matches, rule)
			}
		}
	}
	return matches
}

func (f file) within(a, b *Rule) bool {
	return f.env.anchor(b.Name).covers(string(f.env.anchor(a.Name)))
}

package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"interlock/internal/shell"
)

func (j *judge) protectCommand(step *Step, c *shell.Command) {
	if c.Administers() {
		step.weigh(Answer{Deny, describe(step.Name, Deny) + ": only a person may stop Interlock or use its administering commands.", LevelProtection, nil})
	} else if c.EndsServer {
		step.weigh(Answer{Deny, describe(step.Name, Deny) + ": it would reach Interlock's own process, which only a person may stop.", LevelProtection, nil})
	}
	if c.Unhooked {
		step.weigh(Answer{Ask, describe(step.Name, Ask) + ": it may start an agent without Interlock's hooks.", LevelProtection, nil})
	}
}

func (j *judge) protectFile(step *Step, f file) {
	if j.guards == nil {
		j.guards = j.env.guarding(j.Protected.Paths)
	}
	if slices.ContainsFunc(j.guards, f.touches) || (f.tree || f.fills) && j.replacesSettings(f) {
		step.weigh(Answer{Deny, "Changing " + f.name() + " is denied: it holds Interlock's data, its service or the hook settings, which only a person may change.", LevelProtection, nil})
	}
}

// guarding anchors patterns, and adds where the literal ones lead.
func (e *Env) guarding(patterns []string) (guards []glob) {
	for _, name := range patterns {
		guard := e.anchor(filepath.ToSlash(name))
		guards = append(guards, guard)
		if base := guard.base(); base == string(guard) {
			if resolved := glob(e.fold(escapeGlob(e.resolve(base)))); resolved != guard {
				guards = append(guards, resolved)
			}
		}
	}
	return guards
}

// replacesSettings reports whether f is a folder of hook settings that gets files
// from elsewhere, or that goes with the settings in it.
func (j *judge) replacesSettings(f file) bool {
	if j.shelters == nil {
		j.shelters = j.env.guarding(j.Protected.Folders)
	}
	is := func(shelter glob) bool {
		return slices.ContainsFunc([]string{f.real, f.written}, func(name string) bool {
			// The ".*" of "cp -r kit/.* ." may be any of them.
			folder, base := path.Split(j.env.fold(name))
			if wanted := path.Base(string(shelter)); strings.HasPrefix(base, ".") && shell.Word(base).Glob() && shell.Word(base).Could(wanted) {
				base = wanted
			}
			return doublestar.MatchUnvalidated(string(shelter), folder+base)
		})
	}
	if !slices.ContainsFunc(j.shelters, is) {
		return false
	}
	return f.fills || j.env.Glob != nil && slices.ContainsFunc(j.env.Glob(escapeGlob(f.real)+"/*"), func(name string) bool {
		return slices.ContainsFunc(j.guards, file{env: f.env, real: name, written: name}.touches)
	})
}

// protectSecrets denies a command that names a secret file, a pattern that
// matches it, or the folder that holds it.
func (l *lineJudge) protectSecrets(c *shell.Command, w shell.Word) {
	if c.Far || c.Program == "interlock" || len(l.Protected.Secrets) == 0 {
		return
	}
	paths := c.Paths(w[strings.LastIndexAny(string(w), "=@")+1:]) // "--file=PATH", "if=PATH" and "@PATH" name a file too
	for _, secret := range l.Protected.Secrets {
		names := func(name shell.Word) bool { return l.env.isSecret(name, secret) }
		if strings.Contains(string(w), secret) || slices.ContainsFunc(paths, names) {
			step := Step{Name: secret, Category: Shell}
			step.weigh(Answer{Deny, "Reading " + secret + " is denied: it is Interlock's own data.", LevelProtection, nil})
			l.note(c, step)
		}
	}
}

func (e *Env) isSecret(name shell.Word, secret string) bool {
	if name.Open() || !shell.IsAbs(string(name)) {
		return false
	}
	// Only a name that ends like the secret or its folder is worth resolving.
	base := shell.Word(e.fold(path.Base(path.Clean(string(name)))))
	for _, guarded := range []string{secret, path.Dir(secret)} {
		if base.Could(e.fold(path.Base(guarded))) && (name.Literal() || name.Glob()) &&
			shell.Word(e.fold(e.resolve(string(name)))).Could(e.fold(e.resolve(guarded))) {
			return true
		}
	}
	return false
}

// protectOpened denies an editor or a database shell a protected file.
func (l *lineJudge) protectOpened(c *shell.Command, w shell.Word) {
	for _, name := range c.Paths(w) {
		f := l.env.file(shell.Write{Path: name})
		step := Step{Name: f.name(), Category: FileWrites}
		if l.protectFile(&step, f); step.Decision == Deny {
			l.note(c, step)
		}
	}
}

package policy

import (
	"path"
	"slices"
	"strings"

	"interlock/internal/shell"
)

func (j *judge) protectCommand(step *Step, c *shell.Command) {
	if c.Administers() {
		step.weigh(Answer{Deny, describe(step.Name, Deny) + ": only a person may use Interlock's administering commands.", LevelProtection, nil})
	}
}

// protectSecrets denies a command that names a secret file, a pattern that
// matches it, or the folder that holds it.
func (l *lineJudge) protectSecrets(c *shell.Command, w shell.Word) {
	if c.Far || c.Program == "interlock" {
		return
	}
	for _, secret := range l.Protected.Secrets {
		// "--file=PATH", "if=PATH" and "@PATH" name a file too.
		inner := w[strings.LastIndexAny(string(w), "=@")+1:]
		names := func(name shell.Word) bool { return l.env.isSecret(name, secret) }
		if strings.Contains(string(w), secret) || slices.ContainsFunc(c.Paths(inner), names) {
			step := Step{Name: secret, Category: Shell}
			step.weigh(Answer{Deny, "Reading " + secret + " is denied: it is Interlock's key.", LevelProtection, nil})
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

package policy

import (
	"path"
	"slices"
	"strings"

	"interlock/internal/shell"
)

// maxGlobbed is how many files a line's patterns are expanded to. Past it, a
// pattern counts as a computed name.
const maxGlobbed = 2000

// expand returns the files that a pattern matches now, and whether that is all of them.
func (l *lineJudge) expand(name shell.Word) ([]string, bool) {
	if !name.Glob() || l.env.Glob == nil || l.globbed > maxGlobbed {
		return nil, name.Literal()
	}
	matches := l.env.Glob(name.String())
	if !strings.HasPrefix(path.Base(name.String()), ".") {
		matches = slices.DeleteFunc(matches, func(match string) bool { return path.Base(match)[0] == '.' })
	}
	if l.globbed += len(matches) + 1; l.globbed > maxGlobbed {
		return nil, false
	}
	return matches, true
}

// targets returns a write's own path, then the files that it matches if it is a pattern.
func (l *lineJudge) targets(w shell.Write) []file {
	files, ok := l.files[w]
	if !ok {
		matches, complete := l.expand(w.Path)
		files = []file{l.env.file(w)}
		files[0].uncertain = !complete
		for _, match := range matches {
			files = append(files, l.env.file(shell.Write{Path: shell.Word(match), Entry: w.Entry, Tree: w.Tree, Fills: w.Fills}))
		}
		l.files[w] = files
	}
	return files
}

// writes judges one target. The files that a pattern matches are shown only if
// they are stricter than it.
func (l *lineJudge) writes(c *shell.Command, w shell.Write) {
	worst := Inherit
	for _, f := range l.targets(w) {
		l.written[f.real] = true
		step := l.write(f)
		if f.uncertain {
			l.doubt(&step, FileWrites, strictKey, "its path", func(rule *entry) bool { return f.couldTouch(l.env.anchor(rule.Name)) })
		}
		if step.Decision.Stricter(worst) {
			worst = step.Decision
			l.note(c, step)
		}
	}
}

// onlyCleans reports whether a command removes things, all of them disposable.
// Of a single file, "rm -r" removes no more than "rm" would.
func (l *lineJudge) onlyCleans(c *shell.Command) bool {
	precious := func(f file) bool {
		single := c.Program == "rm" && l.env.IsFile != nil && shell.Word(f.real).Literal() && !l.written[f.real] && l.env.IsFile(f.real)
		return !l.env.disposable(f) && !single
	}
	return len(c.Writes) > 0 && shell.Listed("rm rimraf find", c.Program) && !slices.ContainsFunc(c.Writes, func(w shell.Write) bool {
		return slices.ContainsFunc(l.targets(w), precious)
	})
}

func (l *lineJudge) script(c *shell.Command, name shell.Word) {
	f := l.env.file(shell.Write{Path: name})
	s := command{Command: c, env: &l.env, category: Scripts, script: f}
	// A script that the line has just written is not the one on disk now.
	if name.Literal() && !c.Far && l.env.HashScript != nil && !l.written[f.real] {
		s.digest = l.env.HashScript(f.real)
	}
	shown := f.name()
	if l.env.inside(f.real, l.env.Project) {
		shown = "." + shown[len(l.env.Project):]
	}
	var narrowest Rule
	if name.Literal() {
		narrowest = Rule{Name: shell.Quote(escapeGlob(shown)), Digest: s.digest}
	}
	step := l.judged(s, shown, narrowest)
	if step.Category == Scripts {
		l.checkPins(&step, strings.ToLower(path.Base(f.real)), s.isScript)
	}
	if !name.Literal() {
		l.doubt(&step, Scripts, strictKey, "its path", func(*entry) bool { return true })
		l.doubt(&step, Skills, strictKey, "its path", func(*entry) bool { return f.open })
	}
	// An approved skill's script counts as that skill, unless a rule or a Deny is about it.
	skill, ok := l.skill(c, f)
	if !ok || skill.Rule == nil || step.Decision != Ask || step.Rule != nil || step.Level == LevelIdentity || step.Level == LevelReader {
		l.note(c, step)
	}
}

// skill judges the skill that a file belongs to, if there is one.
func (l *lineJudge) skill(c *shell.Command, f file) (Step, bool) {
	if l.env.Skill == nil || c.Far || f.open {
		return Step{}, false
	}
	skill, ok := l.skills[f.written]
	if !ok {
		if skill, ok = l.env.Skill(f.written); !ok && f.real != f.written {
			skill, ok = l.env.Skill(f.real)
		}
		if !ok {
			return Step{}, false
		}
		l.skills[f.written] = skill
	}
	if l.written[f.real] {
		skill.Changed = "this line changes it."
	}
	step := l.identity(Skills, identity{name: skill.Name, digest: skill.Digest}, skill.Changed)
	l.note(c, step)
	return step, true
}

// mentions judges the files that a command may read: a skill's instructions,
// and Interlock's secrets.
func (l *lineJudge) mentions(c *shell.Command) {
	words := c.Inputs
	if c.Program != "" && !c.NamesOnly() && !c.Thin {
		words = c.Argv[1:]
	}
	for _, w := range words {
		l.protectSecrets(c, w)
		if c.Opens() && !strings.HasPrefix(string(w), "-") {
			l.protectOpened(c, w)
		}
		if base := shell.Word(path.Base(string(w))); !base.Open() && base.Could(skillFile) || isSkillFile(string(w)) {
			for _, name := range c.Paths(w) {
				l.readsSkill(c, name)
			}
		}
	}
}

const skillFile = "SKILL.md"

func isSkillFile(name string) bool { return strings.EqualFold(path.Base(name), skillFile) }

func (l *lineJudge) readsSkill(c *shell.Command, name shell.Word) {
	matches, complete := l.expand(name)
	if name.Literal() {
		matches = []string{string(name)}
	}
	if !complete && !c.Far && isSkillFile(string(name)) {
		l.note(c, l.unreadable(Skills, name.String(), "Reading "+name.String()+" needs approval: which skill it is, is only known when the line runs."))
	}
	for _, match := range matches {
		if isSkillFile(match) {
			l.skill(c, l.env.file(shell.Write{Path: shell.Word(match)}))
		}
	}
}

package policy

import (
	"cmp"
	"slices"
	"strings"

	"interlock/internal/clip"
	"interlock/internal/shell"
)

// maxText is how much of a command a step quotes.
const maxText = 300

// lineJudge judges the commands of one line as the reader finds them.
type lineJudge struct {
	*judge
	seen    map[stepKey]bool
	files   map[shell.Write][]file
	written map[string]bool // the real paths that the line has written so far
	skills  map[string]Skill
	globbed int // how many files patterns have been expanded to
	// vouched holds the wrappers whose named Allow spells out their inner command.
	vouched map[*shell.Command]Answer
}

type stepKey struct {
	category           Category
	name, text, reason string
}

func (j *judge) line(line string, powerShell bool) {
	if powerShell {
		j.add(j.unreadable(Shell, "PowerShell", "It is a PowerShell line, which cannot be read."))
		return
	}
	env := shell.Env{
		Dir: j.env.Dir, Project: j.env.Project, Home: j.env.Home, IsDir: j.env.IsDir, IsFile: j.env.IsFile,
		Server: j.Protected.Server, Ports: j.Protected.Ports,
	}
	if len(j.env.Temp) > 0 {
		env.Temp = j.env.Temp[0]
	}
	l := lineJudge{
		judge: j, seen: map[stepKey]bool{}, files: map[shell.Write][]file{}, written: map[string]bool{},
		skills: map[string]Skill{}, vouched: map[*shell.Command]Answer{},
	}
	if err := shell.Read(line, env, l.visit); err != nil {
		step := Step{Name: "The line", Category: Shell}
		step.weigh(Answer{Deny, "It is denied because " + err.Error() + ". Split it, or put it in a script.", LevelReader, nil})
		j.steps = []Step{step}
	}
}

func (l *lineJudge) note(c *shell.Command, step Step) {
	step.Text, step.Computed = clip.Marked(c.Text, maxText), c.Computed
	if key := (stepKey{step.Category, step.Name, step.Text, step.Reason}); !l.seen[key] {
		l.seen[key] = true
		l.add(step)
	}
}

func (l *lineJudge) visit(c *shell.Command) {
	if c.Program != "" {
		l.program(c)
	}
	if c.Unreadable != "" {
		l.note(c, l.unreadable(Shell, cmp.Or(c.Name, "Unreadable"), "Part of the line cannot be read, so it needs approval. "+c.Unreadable))
	}
	l.mentions(c)
	for _, w := range c.Writes {
		l.writes(c, w)
	}
}

// program judges a command in the categories that it belongs to.
func (l *lineJudge) program(c *shell.Command) {
	for _, script := range c.Scripts {
		l.script(c, script)
	}
	switch {
	case c.Class == shell.Network:
		for _, address := range c.Hosts {
			l.note(c, l.network(c, address))
		}
	case c.Class == shell.Deploy:
		l.note(c, l.judged(command{Command: c, env: &l.env, category: Deploy}, c.Name, Rule{Name: c.Rule()}))
	case c.Scripts == nil:
		l.plain(c)
	}
}

func (l *lineJudge) plain(c *shell.Command) {
	s := command{Command: c, env: &l.env, category: Shell, disposable: l.onlyCleans(c)}
	step := l.judged(s, c.Name, Rule{Name: c.Rule()})
	byDefault := !slices.ContainsFunc(step.Trace, func(a Answer) bool {
		return a.Rule != nil || a.Level != LevelStation && a.Level != LevelDefaults && a.Level != LevelProject
	})
	if byDefault && c.Thin {
		if vouch, ok := l.vouched[c.Parent]; ok {
			l.vouched[c] = vouch
		}
		return
	}
	if vouch, ok := l.vouched[c.Parent]; ok && byDefault && c.Altered == "" && spellsOut(vouch.Rule, c) &&
		(vouch.Level == LevelStation && l.Project.section(Shell).Default == Inherit || step.Decision != Deny && vouch.Level == step.Level) {
		step.Answer, step.Trace = vouch, []Answer{vouch}
	}
	if step.Decision == Allow && step.Rule != nil {
		l.vouched[c] = step.Answer
	}
	l.note(c, step)
}

// spellsOut reports whether a wrapper's rule, such as "uv run pytest", names the inner program.
func spellsOut(rule *Rule, c *shell.Command) bool {
	return slices.ContainsFunc(strings.Fields(rule.Name)[1:], func(word string) bool { return shell.Program(word) == c.Program })
}

// judged weighs everything that can speak about a command in one category.
func (l *lineJudge) judged(s command, name string, narrowest Rule) Step {
	c := s.Command
	step := Step{Name: name, Category: s.category, Digest: s.digest, narrowest: narrowest}
	l.protectCommand(&step, c)
	l.nativeDenies(&step, Shell, func(deny NativeDeny) bool { return deniesCommand(deny, c) })
	if s.category == Network {
		l.guardHost(&step, s.host)
	}
	unweighed := step
	l.levels(&step, s)
	// Outdoing a named Ask takes all of the command's words.
	hasWords := func(a Answer) bool {
		return a.Decision == Ask && a.Rule != nil && (s.host.name == "" || strings.Contains(a.Rule.Name, " "))
	}
	if s.category != Scripts && step.Decision == Ask && slices.ContainsFunc(step.Trace, hasWords) {
		step = unweighed
		step.narrowest = Rule{Name: c.ExactRule()}
		l.levels(&step, s)
	}
	if c.Altered != "" && c.Altered != string(c.Argv[0]) {
		step.narrowest = Rule{}
	}
	l.doubtWords(&step, s)
	if s.category == Shell || s.category == Scripts {
		l.otherCategories(&step, s)
	}
	return step
}

// deniesCommand matches a provider's deny as the provider does: by the words as typed.
func deniesCommand(deny NativeDeny, c *shell.Command) bool {
	words := make([]string, len(c.Argv))
	for i, w := range c.Argv {
		words[i] = w.String()
	}
	typed := strings.Join(words, " ")
	for _, line := range []string{typed, typed[strings.LastIndexByte(words[0], '/')+1:]} {
		if Wildcard(deny.Name, line) || !deny.Exact && Wildcard(deny.Name+" *", line) {
			return true
		}
	}
	return false
}

// doubtWords makes an allowed command Ask if a computed word could meet a stricter rule.
func (l *lineJudge) doubtWords(step *Step, s command) {
	if !s.Computed {
		return
	}
	categories := []Category{s.category}
	if s.category != Shell && (step.Rule == nil || step.Level == LevelDefaults) {
		categories = append(categories, Shell)
	}
	for _, category := range []Category{Deploy, Network} {
		if s.Could(category.class()) {
			categories = append(categories, category)
		}
	}
	for _, category := range categories {
		l.doubt(step, category, s.Program, "one of its words", func(rule *entry) bool {
			// A new station takes git checkout "$BRANCH" at its word. A person's rule does not.
			if s.disposable || s.Lacks(rule.telltale()) || s.TakesRefs() && slices.Contains(defaults().index(category)[s.Program], rule) {
				return false
			}
			t := rule.term(category)
			return t.commands && t.pattern.Catches(s.Command) == shell.Maybe
		})
		if category == s.category || category == Shell || step.Decision != Allow {
			continue
		}
		other := Step{Category: category}
		if l.levels(&other, unnamed{}); other.Decision != Allow {
			step.weigh(Answer{Ask, describe(step.Name, Ask) + ": its subcommand is only known when it runs, and could belong to " + category.Title() + ".", LevelReader, nil})
		}
	}
}

// otherCategories lets a Deploy or Network rule hold back a command that the
// reader does not know to be of that kind, such as "make release".
func (l *lineJudge) otherCategories(step *Step, s command) {
	for _, category := range []Category{Deploy, Network} {
		if l.Station.index(category) == nil && l.Project.index(category) == nil || s.Knows(category.class()) {
			continue
		}
		s.category = category
		for _, a := range []Answer{l.station(category, step.Name, s), l.project(category, step.Name, s)} {
			if a.Rule != nil && a.Decision.Stricter(step.Decision) {
				step.weigh(a)
				step.Category, step.narrowest = category, a.Rule.target()
			}
		}
	}
}

func (l *lineJudge) network(c *shell.Command, address shell.Word) Step {
	s := command{Command: c, env: &l.env, category: Network, host: wordHost(address)}
	narrowest := Rule{}
	if s.host.name != "" {
		narrowest.Name = c.Name + " " + s.host.rule()
		if !parseTerm(Network, narrowest.Name).both {
			narrowest.Name = s.host.rule()
		}
	} else if address.Literal() || len(c.Hosts) == 1 && c.ExactRule() != "" {
		narrowest.Name = c.ExactRule()
	}
	step := l.judged(s, strings.TrimSpace(c.Name+" "+s.host.rule()), narrowest)
	step.Name = c.Name
	if s.host.name == "" {
		l.doubtHost(&step)
	}
	return step
}

// wordHost returns the host of an address, unless a computed part could change it.
func wordHost(address shell.Word) host {
	if address.Literal() || address.Glob() {
		return parseHost(address.String())
	}
	known, _ := address.Ends()
	if _, rest, ok := strings.Cut(known, "://"); ok && strings.ContainsAny(rest, "/?") || !ok && strings.Contains(known, "/") {
		return parseHost(known)
	}
	return host{}
}

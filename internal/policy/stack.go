package policy

import (
	"slices"
	"strconv"
)

// Stack is everything that decides an action. The zero Stack is a new station.
type Stack struct {
	Station, Project *Rules
	Around           []Outer // the projects around that one
	Protected        Protection
}

// Decide judges an action.
func (s Stack) Decide(action Action) Verdict {
	steps := s.steps(action)
	for _, outer := range s.Around {
		steps = s.heldBy(outer, action, steps)
	}
	return conclude(action.Category, steps)
}

func (s Stack) steps(action Action) []Step {
	j := judge{Stack: s, env: action.Env, native: action.Native}
	switch action.Category {
	case MCP, Skills, Agents:
		j.add(j.identity(action.Category, identity{action.Name, action.Tool, action.Digest}, action.Changed))
	case FileWrites:
		j.files(action.Paths)
	case Network:
		for _, url := range action.URLs {
			j.fetch(url)
		}
		if len(action.URLs) == 0 {
			j.fetch("")
		}
	case Shell, Scripts, Deploy:
		j.line(action.Line, action.PowerShell)
	default:
		step := Step{Name: action.Name, Category: action.Category}
		step.weigh(Answer{Deny, strconv.Quote(string(action.Category)) + " is not a category.", LevelReader, nil})
		j.add(step)
	}
	return j.steps
}

// judge holds one decision in the making.
type judge struct {
	Stack
	env    Env
	native []NativeDeny
	steps  []Step
	// guards and shelters are Protected.Paths and Protected.Folders, anchored on first use.
	guards, shelters []glob
}

func (j *judge) add(step Step) { j.steps = append(j.steps, step) }

// levels gives a step the answers of the station and the project.
func (j *judge) levels(step *Step, s subject) {
	answer := j.station(step.Category, step.Name, s)
	project := j.project(step.Category, step.Name, s)
	for _, a := range []Answer{answer, project} {
		// A rule that is already as narrow as can be is replaced, not outdone.
		if a.Rule != nil && a.Level != LevelDefaults && a.Decision == Ask && step.narrowest != (Rule{}) &&
			s.within(&entry{Rule: a.Rule}, &entry{Rule: &step.narrowest}) {
			step.narrowest = a.Rule.target()
		}
	}
	if c, ok := s.(command); ok && c.Command != nil && step.Category != Shell {
		plain := command{Command: c.Command, env: c.env, category: Shell, disposable: c.disposable}
		answer = tighten(answer, func() Answer { return j.station(Shell, step.Name, plain) })
		project = tighten(project, func() Answer { return j.project(Shell, step.Name, plain) })
	}
	step.Trace = append(step.Trace, answer)
	if project.Decision != Inherit {
		final := answer.Decision == Deny || answer.Decision == Ask && answer.Rule != nil
		if !final || project.Decision.Stricter(answer.Decision) {
			answer = project
		}
		step.Trace = append(step.Trace, project)
	}
	if answer.Decision.Stricter(step.Decision) {
		step.Answer = answer
	}
}

// tighten applies Shell's answer to a command of another category, unless a
// named rule of that category has decided. Only a Deny or a named Ask carries over.
func tighten(own Answer, asShell func() Answer) Answer {
	if own.Rule != nil && own.Level != LevelDefaults {
		return own
	}
	if a := asShell(); a.Decision == Deny || a.Decision == Ask && a.Rule != nil && own.Decision != Deny {
		return a
	}
	return own
}

// station answers for the station. Where it has no default of its own, a new
// station's rules hold too, except those that its own rules restate.
func (j *judge) station(category Category, name string, s subject) Answer {
	own := s.matching(j.Station.index(category))
	rule := strictest(s, own)
	if fallback := j.Station.section(category).Default; fallback != Inherit {
		return answer(LevelStation, category, name, rule, fallback)
	}
	builtIn := strictest(s, slices.DeleteFunc(builtIn(category, s), func(b *entry) bool {
		return slices.ContainsFunc(own, func(o *entry) bool { return o.Decision == Allow && s.within(o, b) })
	}))
	if rule != nil && (builtIn == nil || !builtIn.Decision.Stricter(rule.Decision)) {
		return answer(LevelStation, category, name, rule, Inherit)
	}
	if file, ok := s.(file); ok {
		return j.defaultWrite(file)
	}
	if c, ok := s.(command); ok && category == Deploy && c.Rehearses() {
		return Answer{Allow, name + " is allowed: it is a dry run.", LevelDefaults, nil}
	}
	return answer(LevelDefaults, category, name, builtIn, defaults().section(category).Default)
}

func (j *judge) project(category Category, name string, s subject) Answer {
	rule := strictest(s, s.matching(j.Project.index(category)))
	return answer(LevelProject, category, name, rule, j.Project.section(category).Default)
}

// doubt makes an allowed step Ask if something computed in it could meet an Ask
// or a Deny of the category.
func (j *judge) doubt(step *Step, category Category, key, what string, could func(*entry) bool) {
	levels := []*Rules{j.Station, j.Project}
	if j.Station.section(category).Default == Inherit {
		levels = append(levels, defaults())
	}
	for _, rules := range levels {
		for _, rule := range rules.index(category)[key] {
			if step.Decision == Allow && rule.Decision != Allow && could(rule) {
				reason := describe(step.Name, Ask) + ": " + what + " is only known when it runs, and could meet the " +
					category.Title() + " rule " + strconv.Quote(rule.Label()) + "."
				step.weigh(Answer{Ask, reason, LevelReader, nil})
			}
		}
	}
}

// answer words a level's answer: its rule's if it has one, or else its default.
func answer(level Level, category Category, name string, rule *entry, fallback Decision) Answer {
	if rule != nil {
		reason := describe(name, rule.Decision) + " by " + level.owner() + " " + category.Title() + " rule " + strconv.Quote(rule.Label()) + "."
		return Answer{rule.Decision, reason, level, rule.Rule}
	}
	if fallback == Inherit {
		return Answer{}
	}
	return Answer{fallback, describe(name, fallback) + " by " + level.owner() + " default for " + category.Title() + ".", level, nil}
}

func describe(name string, decision Decision) string {
	return name + [...]string{" is allowed", " needs approval", " is denied"}[decision.rank()]
}

func (l Level) owner() string {
	if l == LevelDefaults {
		return "the built-in"
	}
	return "the " + string(l) + "'s"
}

// nativeDenies gives a step the first of the provider's own denies that fits.
func (j *judge) nativeDenies(step *Step, category Category, fits func(NativeDeny) bool) {
	for _, deny := range j.native {
		if deny.Category == category && (deny.Name == "" && deny.Tool == "" || fits(deny)) {
			step.weigh(Answer{Deny, describe(step.Name, Deny) + " by the provider's own settings in " + deny.Source + ".", LevelNative, nil})
			return
		}
	}
}

// unreadable returns the step for something that cannot be read. It is at least Ask.
func (j *judge) unreadable(category Category, name, reason string) Step {
	step := Step{Name: name, Category: category}
	j.nativeDenies(&step, category, func(NativeDeny) bool { return false })
	step.weigh(Answer{Ask, reason, LevelReader, nil})
	j.levels(&step, unnamed{})
	return step
}

// unnamed is a subject that no rule names.
type unnamed struct{}

func (unnamed) matching(index) []*entry { return nil }
func (unnamed) within(_, _ *entry) bool { return false }

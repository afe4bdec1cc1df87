package policy

import (
	"slices"
	"strconv"
)

// Stack is everything that decides an action. The zero Stack is a new station.
type Stack struct {
	Station, Project *Rules
	Protected        Protection
}

// Decide judges an action.
func (s Stack) Decide(action Action) Verdict {
	j := judge{Stack: s, env: action.Env, native: action.Native}
	switch action.Category {
	case MCP, Skills, Agents:
		j.identity(action.Category, identity{action.Name, action.Tool, action.Digest}, action.Changed)
	case FileWrites:
		j.files(action.Paths)
	case Network:
		j.fetch(action.URL)
	case Shell, Scripts, Deploy:
		j.line(action.Line, action.PowerShell)
	default:
		step := Step{Name: action.Name, Category: action.Category}
		step.weigh(Answer{Deny, strconv.Quote(string(action.Category)) + " is not a category.", LevelReader, nil})
		j.add(step)
	}
	return conclude(action.Category, j.steps)
}

// judge holds one decision in the making.
type judge struct {
	Stack
	env    Env
	native []NativeDeny
	steps  []Step
	guards []glob // Protected.Paths, anchored on first use
}

func (j *judge) add(step Step) { j.steps = append(j.steps, step) }

// levels gives a step the answers of the station and the project.
func (j *judge) levels(step *Step, s subject) {
	answer := j.station(step.Category, step.Name, s)
	step.Trace = append(step.Trace, answer)
	if project := j.project(step.Category, step.Name, s); project.Decision != Inherit {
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

// station answers for the station. Where it has no default of its own, a new
// station's rules join its rules, except those that it has restated.
func (j *judge) station(category Category, name string, s subject) Answer {
	own := s.matching(j.Station.index(category))
	fallback := j.Station.section(category).Default
	if fallback != Inherit {
		return answer(LevelStation, category, name, strictest(s, own), fallback)
	}
	all := slices.Clip(own)
	for _, rule := range j.builtIn(category, s) {
		if !slices.ContainsFunc(own, func(o *Rule) bool { return o.Decision == Deny || s.within(o, rule) }) {
			all = append(all, rule)
		}
	}
	rule := strictest(s, all)
	if slices.Contains(own, rule) {
		return answer(LevelStation, category, name, rule, Inherit)
	}
	if file, ok := s.(file); ok && rule == nil {
		return j.defaultWrite(file)
	}
	return answer(LevelDefaults, category, name, rule, defaults().section(category).Default)
}

func (j *judge) project(category Category, name string, s subject) Answer {
	rule := strictest(s, s.matching(j.Project.index(category)))
	return answer(LevelProject, category, name, rule, j.Project.section(category).Default)
}

// answer words a level's answer: its rule's if it has one, or else its default.
func answer(level Level, category Category, name string, rule *Rule, fallback Decision) Answer {
	if rule != nil {
		reason := describe(name, rule.Decision) + " by " + level.owner() + " " + category.Title() + " rule " + strconv.Quote(rule.Label()) + "."
		return Answer{rule.Decision, reason, level, rule}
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

// unreadable adds a step for something that cannot be read. It is at least Ask.
func (j *judge) unreadable(category Category, name, reason string) {
	step := Step{Name: name, Category: category}
	j.nativeDenies(&step, category, func(NativeDeny) bool { return false })
	step.weigh(Answer{Ask, reason, LevelReader, nil})
	j.levels(&step, unnamed{})
	j.add(step)
}

// unnamed is a subject that no rule names.
type unnamed struct{}

func (unnamed) matching(index) []*Rule { return nil }
func (unnamed) within(_, _ *Rule) bool { return false }

package policy

import (
	"strconv"
	"strings"

	"interlock/internal/fault"
)

// Lint says why a rule never decides, or nothing if it does. The rule is the project's if the
// stack has one, and otherwise the station's. It judges the very thing that the rule names.
func (s Stack) Lint(category Category, rule Rule, native []NativeDeny, env Env) string {
	level := LevelStation
	if s.Project != nil {
		level = LevelProject
	}
	if rule.Decision == Deny { // nothing is stricter
		return ""
	}
	action, ok := Example(category, rule, env)
	if !ok {
		return ""
	}
	action.Native = native
	if steps := s.Decide(action).Steps; len(steps) > 0 {
		return flaw(category, rule, level, steps[0])
	}
	return ""
}

// Example returns an action that a rule names, and false if it cannot be sure of one.
func Example(category Category, rule Rule, env Env) (Action, bool) {
	concrete := strings.NewReplacer("**", "example", "*", "example", "?", "x").Replace
	env.HashScript, env.Skill, env.Glob = nil, nil, nil
	action := Action{Category: category, Name: concrete(rule.Name), Tool: concrete(rule.Tool), Digest: rule.Digest, Env: env}
	switch category {
	case FileWrites:
		action.Paths = []string{action.Name}
		return action, !strings.ContainsAny(rule.Name, `[{\`)
	case Network:
		if !parseTerm(category, rule.Name).commands {
			action.URLs = []string{action.Name}
			return action, true
		}
		fallthrough
	case Shell, Deploy:
		action.Category, action.Line = Shell, concrete(strings.TrimSuffix(rule.Name, " *"))
	case Scripts:
		action.Line = action.Name
		return action, rule.Digest == "" && strings.Contains(strings.Fields(rule.Name)[0], "/")
	}
	return action, true
}

func flaw(category Category, rule Rule, level Level, step Step) string {
	elsewhere := step.Category != category && rule.Decision == Allow
	switch {
	case elsewhere && category == Shell && step.Category != FileWrites:
		return "This command belongs to " + step.Category.Title() + ", where a Shell Allow does not count. Move the rule there."
	case elsewhere && step.Category == Shell && step.Decision != Allow && !leadsTo(category, rule):
		return "This command belongs to Shell, where this Allow does not count. Move the rule there."
	case elsewhere, !step.Decision.Stricter(rule.Decision), step.Level == LevelReader, step.Level == LevelIdentity:
		return ""
	case step.Level == level && step.Rule != nil:
		return "Shadowed by the " + step.Decision.Title() + " rule " + strconv.Quote(step.Rule.Label()) + ", which names the same thing."
	case step.Level == level:
		return ""
	}
	return "Overridden: " + step.Reason
}

// leadsTo reports whether a rule's program has commands in the category.
func leadsTo(category Category, rule Rule) bool {
	t := parseTerm(category, rule.Name)
	return !t.commands || t.pattern.Command().Knows(category.class()) || t.host.name != "" && t.pattern.Command().Name == rule.Name
}

// TestResult is what a policy made of one of its tests.
type TestResult struct {
	Test
	Verdict Verdict
}

// Passed reports whether the decision was the expected one.
func (r TestResult) Passed() bool { return r.Verdict.Decision == r.Expect }

// String describes the result in one line.
func (r TestResult) String() string {
	return strconv.Quote(r.Command) + " expects " + string(r.Expect) + " and gets " + string(r.Verdict.Decision) + ". " + r.Verdict.Reason
}

// RunTests judges the tests in an imagined project, so that they give the same
// results on every computer.
func (s Stack) RunTests(tests []Test) []TestResult {
	env := Env{Dir: "/home/user/project", Project: "/home/user/project", Home: "/home/user", Temp: []string{"/tmp"}}
	results := make([]TestResult, len(tests))
	for i, test := range tests {
		results[i] = TestResult{test, s.Decide(Action{Category: Shell, Line: test.Command, Env: env})}
	}
	return results
}

// Passes refuses a policy that fails one of its tests.
func (s Stack) Passes(tests []Test) error {
	var failures []string
	for _, result := range s.RunTests(tests) {
		if !result.Passed() {
			failures = append(failures, result.String())
		}
	}
	if failures != nil {
		return fault.Field("tests", "The policy fails its own tests. Correct the rules or the tests.\n%s", strings.Join(failures, "\n"))
	}
	return nil
}

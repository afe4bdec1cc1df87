package policy_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/policy"
)

func drawPolicy(t *rapid.T, p policy.Policy) policy.Policy {
	decision := rapid.SampledFrom([]policy.Decision{policy.Allow, policy.Ask, policy.Deny})
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		category := rapid.SampledFrom([]policy.Category{policy.Shell, policy.Deploy}).Draw(t, "category")
		rule := policy.Rule{Name: rapid.SampledFrom([]string{"git", "git push", "rm"}).Draw(t, "name"), Decision: decision.Draw(t, "decision")}
		rule.SkipPrompt = rule.Decision == policy.Allow && rapid.Bool().Draw(t, "skip")
		switch rapid.IntRange(0, 4).Draw(t, "edit") {
		case 0:
			p = p.Without(category, rule)
		case 1:
			p = p.WithSection(category, policy.Section{Default: rule.Decision})
		case 2:
			p.Tests = []policy.Test{{Command: rule.Name, Expect: rule.Decision}}
		default:
			p = p.With(category, rule)
		}
	}
	return p
}

func TestMergeLosesNoEditSilently(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := drawPolicy(t, policy.Policy{})
		mine, theirs := drawPolicy(t, base), drawPolicy(t, base)
		if alone, conflicts := policy.Merge(base, mine, base); len(conflicts)+len(policy.Diff(mine, alone)) > 0 {
			t.Fatalf("with no other edit: %v, %v", policy.Diff(mine, alone), conflicts)
		}
		merged, conflicts := policy.Merge(base, mine, theirs)
		var kept []string
		for _, change := range policy.Diff(base, merged) {
			kept = append(kept, change.String())
		}
		for _, conflict := range conflicts {
			kept = append(kept, conflict.Theirs.String())
		}
		for _, change := range slices.Concat(policy.Diff(base, mine), policy.Diff(base, theirs)) {
			chosen := change.Rule != nil || change.Test != "" || change.From != change.To
			if chosen && !slices.Contains(kept, change.String()) {
				t.Fatalf("lost %s; kept %q", change, kept)
			}
		}
	})
}

func TestLintFlagsOnlyRulesThatNeverDecide(t *testing.T) {
	station := policy.Policy{}.With(policy.Shell, policy.Rule{Name: "make", Decision: policy.Deny})
	native := []policy.NativeDeny{{Category: policy.MCP, Name: "docs", Source: "settings.json"}}
	for _, c := range []struct {
		category   policy.Category
		name, want string
	}{
		{policy.Shell, "make test", `station's Shell rule "make"`},
		{policy.Shell, "git push", "belongs to Deploy"},
		{policy.Shell, "ls -a -l", "Shadowed by the Deny"},
		{policy.MCP, "docs", "settings.json"},
		{policy.Shell, "ls -a -l -h", ""},
		{policy.Deploy, "git push", ""},
		{policy.Network, "example.com", ""},
		{policy.Network, "curl", ""},
		{policy.FileWrites, "~/notes/*.md", ""},
		{policy.Scripts, "scripts/build.sh", ""},
	} {
		project := policy.Policy{}.With(policy.Shell, policy.Rule{Name: "ls -l -a", Decision: policy.Deny}).
			With(c.category, policy.Rule{Name: c.name, Decision: policy.Allow})
		stack := policy.Stack{Station: policy.Compile(station), Project: policy.Compile(project)}
		got := stack.Lint(c.category, policy.Rule{Name: c.name, Decision: policy.Allow}, native, policy.Env{Dir: "/home/u/p", Home: "/home/u"})
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("Allow %s: %q, want %q", c.name, got, c.want)
		}
	}
}

package governance_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/governance"
	"interlock/internal/policy"
	. "interlock/internal/station/stationtest"
)

func (*bench) agent(project string) account.Actor {
	return account.Actor{Name: "admin", Role: account.Agent, Project: project}
}

func shellWish(name string) governance.Wish {
	return governance.Wish{Category: policy.Shell, Name: name}
}

func TestAnAgentDeniesOnlyAtItsOwnLevel(t *testing.T) {
	b := newBench(t)
	b.apply("app", "shell: {allow: [make test]}")
	exceptions, err := b.Governance.AddDeny(t.Context(), b.agent(b.app), shellWish("make"))
	Must(t, err)
	if len(exceptions) != 1 || exceptions[0].Name != "make test" {
		t.Errorf("exceptions: %v", exceptions)
	}
	b.want(b.app, "make", policy.Deny)
	b.want("", "make", policy.Allow)
	history, err := b.Governance.History(t.Context(), Reviewer, "app", 0)
	Must(t, err)
	if author := history.Revisions[0].Author; author != "agent: admin" {
		t.Errorf("author %q", author)
	}
}

func TestADenyLeavesApprovalsAndDefaults(t *testing.T) {
	b := newBench(t)
	b.apply("", fmt.Sprintf("mcp: {default: deny, allow: [{name: docs, digest: %q}]}\nshell: {allow: [git reset]}", capability.Sum(nil)))
	before := b.Settings.View().Policy
	for _, wish := range []governance.Wish{{Category: policy.MCP, Name: "docs"}, shellWish("git")} {
		_, err := b.Governance.AddDeny(t.Context(), b.agent(""), wish)
		Must(t, err)
	}
	if got := policy.Summarize(policy.Diff(before, b.Settings.View().Policy)); got != `MCP: "docs" added as Deny; Shell: "git" added as Deny` {
		t.Error(got)
	}
	b.want("", "git reset --hard", policy.Ask)
}

// The operation checks only what rules name. This is the law that it rests on for all else.
func TestNoDenyLoosensAnything(t *testing.T) {
	names := map[policy.Category][]string{
		policy.Shell:      {"git", "git reset", "git reset --hard", "git push", "rm", "rm -r", "rm -r -f", "curl", "sudo"},
		policy.Deploy:     {"git", "git push", "git push --force"},
		policy.Network:    {"curl", "example.com", "api.example.com", "*.example.com", "localhost", "localhost:3000"},
		policy.FileWrites: {"*.env", "src", "src/*.go", "**/a/**", "~/"},
		policy.MCP:        {"docs", "d*", "*s", "*"},
	}
	env := policy.Env{Dir: "/home/u/p", Project: "/home/u/p", Home: "/home/u"}
	actions := []policy.Action{{Category: policy.MCP, Name: "docs", Tool: "search"}, {Category: policy.MCP, Name: "dots"}}
	for _, line := range []string{
		"git reset --hard", "git reset", "git push -f", "git push", "git $x", "rm -rf src", "rm -r build", "rm $x", "sudo rm a", "curl api.example.com",
		"curl localhost:3000", "curl $x", "curl example.com localhost", "echo > src/a/b.env", "echo > src/a.go", "echo > ~/x", "echo > $x",
	} {
		actions = append(actions, policy.Action{Category: policy.Shell, Line: line, Env: env})
	}
	categories := rapid.SampledFrom([]policy.Category{policy.Shell, policy.Deploy, policy.Network, policy.FileWrites, policy.MCP})
	decisions := rapid.SampledFrom([]policy.Decision{policy.Allow, policy.Ask, policy.Deny})
	rapid.Check(t, func(t *rapid.T) {
		var levels [2]policy.Policy
		put := func(decision policy.Decision) {
			level, category := &levels[rapid.IntRange(0, 1).Draw(t, "level")], categories.Draw(t, "category")
			if decision == policy.Inherit {
				*level = level.WithSection(category, policy.Section{Default: decisions.Draw(t, "default")})
				return
			}
			*level = level.With(category, policy.Rule{Name: rapid.SampledFrom(names[category]).Draw(t, "name"), Decision: decision})
		}
		for range rapid.IntRange(0, 3).Draw(t, "defaults") {
			put(policy.Inherit)
		}
		for range rapid.IntRange(0, 12).Draw(t, "rules") {
			put(decisions.Draw(t, "decision"))
		}
		for range 5 {
			before := policy.Stack{Station: policy.Compile(levels[0]), Project: policy.Compile(levels[1])}
			put(policy.Deny)
			after := policy.Stack{Station: policy.Compile(levels[0]), Project: policy.Compile(levels[1])}
			for _, action := range actions {
				if was, is := before.Decide(action), after.Decide(action); was.Decision.Stricter(is.Decision) || is.Named && !was.Named || is.SkipPrompt && !was.SkipPrompt {
					t.Fatalf("%s%s under %v: %s, and now %s", action.Line, action.Name, levels, was.Reason, is.Reason)
				}
			}
		}
	})
}

func TestAProposalWaitsForAPerson(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	for _, name := range []string{"make", "make", "npm"} {
		Must(t, b.Governance.Propose(ctx, b.agent(b.app), shellWish(name), policy.Ask))
	}
	proposals, err := b.Governance.Proposals(ctx, Reviewer)
	if Must(t, err); len(proposals) != 2 {
		t.Fatalf("proposals: %v", proposals)
	}
	b.want(b.app, "make", policy.Allow)
	Must(t, b.Governance.Answer(ctx, Admin, proposals[0].ID, true))
	Must(t, b.Governance.Answer(ctx, Admin, proposals[1].ID, false))
	refused(t, b.Governance.Answer(ctx, Admin, proposals[1].ID, true), fault.NotFound, "answered already")
	b.want(b.app, "make", policy.Ask)
	b.want(b.app, "npm", policy.Allow)
	b.want("", "make", policy.Allow)
	refused(t, b.Governance.Propose(ctx, b.agent(b.app), shellWish("npm"), policy.Ask), fault.Conflict, "declined")
	refused(t, b.Governance.Propose(ctx, b.agent(b.app), shellWish("make"), policy.Ask), fault.Conflict, "already")
}

func TestALoopingAgentIsStopped(t *testing.T) {
	b, proposed, denied := newBench(t), 0, 0
	for i := range 50 {
		if b.Governance.Propose(t.Context(), b.agent(b.app), shellWish(fmt.Sprint("p", i)), policy.Allow) == nil {
			proposed++
		}
		if _, err := b.Governance.AddDeny(t.Context(), b.agent(""), shellWish(fmt.Sprint("p", i))); err == nil {
			denied++
		}
	}
	if proposed != 20 || denied != 30 {
		t.Errorf("%d proposals and %d Denies got through", proposed, denied)
	}
}

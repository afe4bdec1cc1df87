package governance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/governance"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

var otherAdmin = account.Actor{ID: 2, Name: "second admin", Role: account.Admin}

// bench is a station with a project called app.
type bench struct {
	*station.Station
	t   testing.TB
	app string // its id
}

func newBench(t testing.TB) *bench {
	s := New(t)
	app, err := s.Settings.AddProject(t.Context(), Admin, "app", t.TempDir())
	Must(t, err)
	return &bench{s, t, app.ID}
}

func (b *bench) put(actor account.Actor, name string, decision policy.Decision) {
	b.t.Helper()
	Must(b.t, b.Governance.PutRule(b.t.Context(), actor, "", policy.Shell, policy.Rule{Name: name, Decision: decision}))
}

func (b *bench) open(actor account.Actor) governance.Editor {
	b.t.Helper()
	editor, err := b.Governance.Open(b.t.Context(), actor, "")
	Must(b.t, err)
	return editor
}

func (b *bench) save(actor account.Actor) error {
	return b.Governance.Save(b.t.Context(), actor, "", b.open(actor).Version, "")
}

func (b *bench) apply(project, file string) {
	b.t.Helper()
	_, err := b.Governance.Apply(b.t.Context(), Admin, project, []byte(file), false)
	Must(b.t, err)
}

func (b *bench) want(project, line string, want policy.Decision) {
	b.t.Helper()
	if got := b.Settings.View().Stack(project).Decide(policy.Action{Category: policy.Shell, Line: line}); got.Decision != want {
		b.t.Errorf("%s: %s (%s), want %s", line, got.Decision, got.Reason, want)
	}
}

// call records a line as a hook would, and returns its event.
func (b *bench) call(line string) int64 {
	b.t.Helper()
	_, _ = b.Gate.Begin(b.t.Context(), gate.Action{ // a refusal is recorded too
		Caller: journal.Caller{Route: journal.RouteHook, Project: b.app}, LeaveAsk: true,
		Subject: policy.Action{Category: policy.Shell, Line: line}, Arguments: []byte(line),
	})
	page, err := b.Journal.Query(b.t.Context(), journal.Filter{Kind: journal.KindCall, Limit: 1})
	Must(b.t, err)
	return page.Entries[0].ID
}

func refused(t testing.TB, err error, kind fault.Kind, words string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal of kind %d with %q", err, kind, words)
	}
}

func TestADraftDecidesNothingUntilItIsSaved(t *testing.T) {
	b := newBench(t)
	b.put(Admin, "make", policy.Deny)
	b.want("", "make", policy.Allow)
	trial, err := b.Governance.Try(t.Context(), Admin, "", policy.Shell, "ls && make all")
	Must(t, err)
	if trial.Verdict.Decision != policy.Deny || trial.Saved != policy.Allow || len(b.open(otherAdmin).Changes)+len(b.open(Reviewer).Changes) > 0 {
		t.Errorf("trial %+v, or the draft shows to others", trial)
	}
	Must(t, b.save(Admin))
	b.want(b.app, "make", policy.Deny)
	refused(t, b.save(Admin), fault.Conflict, "nothing to save")
}

func TestOnlyAdminsChangeAnything(t *testing.T) {
	b := newBench(t)
	for _, actor := range []account.Actor{Manager, Reviewer, {Role: account.Agent}} {
		_, err := b.Governance.Apply(t.Context(), actor, "", []byte("shell: allow"), false)
		for _, err := range []error{
			err, b.Governance.SetMode(t.Context(), actor, "", policy.Shell, "allow"),
			b.Governance.Save(t.Context(), actor, "", "", ""), b.Governance.Answer(t.Context(), actor, 1, true),
		} {
			refused(t, err, fault.Forbidden, "may not")
		}
	}
}

func TestBadEditsAreRefused(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	const token = "ghp_abcdefghijklmnopqrstuvwxyz0123456789"
	refused(t, b.Governance.SetMode(ctx, Admin, "", policy.Shell, "perhaps"), fault.Invalid, "inherit, allow")
	refused(t, b.Governance.SetMode(ctx, Admin, "", "mail", governance.Custom), fault.Invalid, "not a category")
	refused(t, b.Governance.SetMode(ctx, Admin, "gone", policy.Shell, "ask"), fault.NotFound, "no project")
	refused(t, b.Governance.PutTest(ctx, Admin, "", policy.Test{Command: "gh " + token, Expect: policy.Ask}), fault.Invalid, "gh [secret]")
	refused(t, b.Governance.Import(ctx, Admin, "", []byte("shell: {allow: [gh "+token+"]}")), fault.Invalid, "gh [secret]")
	unseen := policy.Rule{Name: "docs", Digest: capability.Sum(nil), Decision: policy.Allow}
	refused(t, b.Governance.PutRule(ctx, Admin, "", policy.MCP, unseen), fault.Conflict, "not approved")
	if changes := b.open(Admin).Changes; len(changes) > 0 {
		t.Errorf("drafted %v", changes)
	}
}

func TestAStaleSaveLosesNobodysEdit(t *testing.T) {
	for _, mine := range []bool{true, false} {
		b := newBench(t)
		b.put(Admin, "make", policy.Deny)
		b.put(Admin, "go", policy.Deny)
		seen := b.open(Admin).Version
		b.put(otherAdmin, "make", policy.Ask)
		b.put(otherAdmin, "npm", policy.Ask)
		Must(t, b.save(otherAdmin))
		refused(t, b.Governance.Save(t.Context(), Admin, "", seen, ""), fault.Conflict, "draft is kept")
		b.put(Admin, "cargo", policy.Deny) // editing on does not settle it
		refused(t, b.save(Admin), fault.Conflict, "Somebody else")
		Must(t, b.Governance.Settle(t.Context(), Admin, "", b.open(Admin).Version, 0, mine))
		Must(t, b.save(Admin))
		b.want("", "make", map[bool]policy.Decision{true: policy.Deny, false: policy.Ask}[mine])
		b.want("", "go", policy.Deny)
		b.want("", "npm", policy.Ask)
	}
}

func TestLeavingCustomListsItsRulesAndCanBeTakenBack(t *testing.T) {
	b := newBench(t)
	b.apply("", "shell: {default: ask, deny: [make]}")
	b.put(Admin, "go", policy.Deny)
	for _, mode := range []governance.Mode{"deny", "allow", ""} {
		Must(t, b.Governance.SetMode(t.Context(), Admin, "", policy.Shell, mode))
		if leaving := b.open(Admin).Leaving[policy.Shell]; len(leaving) != 2 {
			t.Errorf("%q would remove %v", mode, leaving)
		}
	}
	Must(t, b.Governance.SetMode(t.Context(), Admin, "", policy.Shell, governance.Custom))
	if got := policy.Summarize(b.open(Admin).Changes); got != `Shell: "go" added as Deny` {
		t.Errorf("back in Custom: %s", got)
	}
}

func TestAFailingTestBlocksEveryWayOfSaving(t *testing.T) {
	b := newBench(t)
	b.apply("", "tests: [{command: make all, expect: allow}]")
	b.put(Admin, "make", policy.Deny)
	refused(t, b.save(Admin), fault.Invalid, "make all")
	_, err := b.Governance.Apply(t.Context(), Admin, "", []byte("tests: [{command: ls, expect: deny}]"), false)
	refused(t, err, fault.Invalid, "fails its own tests")
	_, err = b.Governance.AddDeny(t.Context(), b.agent(""), governance.Wish{Category: policy.Shell, Name: "make"})
	refused(t, err, fault.Conflict, "test would fail")
	b.want("", "make all", policy.Allow)
}

func TestRevertUndoesOneRevision(t *testing.T) {
	b := newBench(t)
	b.apply("", "shell: {deny: [make, npm]}")
	first := b.Settings.View().Revision
	b.apply("", "shell: {deny: [make, go], ask: [npm]}")
	Must(t, b.Governance.Revert(t.Context(), Admin, "", first))
	editor := b.open(Admin)
	if len(editor.Conflicts) != 1 || editor.Conflicts[0].Theirs.Rule.Name != "npm" {
		t.Fatalf("conflicts: %v", editor.Conflicts)
	}
	Must(t, b.Governance.Settle(t.Context(), Admin, "", editor.Version, 0, false))
	Must(t, b.save(Admin))
	b.want("", "make", policy.Allow)
	b.want("", "go", policy.Deny)
	b.want("", "npm", policy.Ask)
	refused(t, b.Governance.Revert(t.Context(), Admin, "app", first), fault.NotFound, "no revision")
}

func TestReviewReplaysCallsAndOwnsUpToWhatWasNotKept(t *testing.T) {
	b := newBench(t)
	b.apply("app", "shell: {allow: [go]}")
	for _, line := range []string{"make", "make", "go test", "ls", "make --token=abcdefghijklmnop123", "make " + strings.Repeat("a ", 4000)} {
		b.call(line)
	}
	Must(t, b.Governance.SetMode(t.Context(), Admin, "", policy.Shell, "ask"))
	b.put(Admin, "ls", policy.Allow)
	Must(t, b.Governance.SetDefault(t.Context(), Admin, "", policy.Shell, policy.Ask))
	review, err := b.Governance.Review(t.Context(), Admin, "")
	Must(t, err)
	got := fmt.Sprint(review.Replay.Judged, review.Replay.Masked, review.Replay.Cut)
	for _, effect := range review.Replay.Effects {
		got += fmt.Sprintf("; %d %s %s", effect.Calls, effect.Text, effect.After)
	}
	if want := "5 1 1; 1 make --token=[secret] ask; 2 make ask"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReviewReplaysEveryTargetAndTheProvidersOwnDenies(t *testing.T) {
	b := newBench(t)
	settings := filepath.Join(b.Machine.Home, ".claude", "settings.json")
	Must(t, os.MkdirAll(filepath.Dir(settings), 0o700))
	Must(t, os.WriteFile(settings, []byte(`{"permissions": {"deny": ["Bash(sudo *)"]}}`), 0o600))
	for _, subject := range []policy.Action{
		{Category: policy.FileWrites, Paths: []string{"/srv/a", "/srv/b.pem"}},
		{Category: policy.Network, URLs: []string{"https://a.example/", "https://b.example/"}},
		{Category: policy.Shell, Line: "sudo ls"},
	} {
		caller := journal.Caller{Route: journal.RouteHook, Provider: capability.Claude}
		_, err := b.Gate.Begin(t.Context(), gate.Action{Caller: caller, LeaveAsk: true, Subject: subject, Arguments: []byte(subject.Line)})
		Must(t, err)
	}
	Must(t, b.Governance.Import(t.Context(), Admin, "", []byte("shell: allow\nfile_writes: {deny: ['*.pem']}\nnetwork: {deny: [b.example]}")))
	review, err := b.Governance.Review(t.Context(), Admin, "")
	Must(t, err)
	var got string
	for _, effect := range review.Replay.Effects {
		got += fmt.Sprintf("%s: %s. ", effect.Text, effect.After)
	}
	if want := "a.example, b.example: deny. /srv/a, /srv/b.pem: deny. "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEventDraftsRulesThatTakeEffect(t *testing.T) {
	b := newBench(t)
	for line, level := range map[string]string{"ls && git push origin main": b.app, "git reset --hard HEAD~1": ""} {
		lesson, err := b.Governance.Learn(t.Context(), Admin, b.call(line))
		Must(t, err)
		c := lesson.Candidates[0]
		if c.Level.ID != level || c.Rule.Decision != policy.Allow {
			t.Errorf("%s: %+v", line, c)
		}
		Must(t, b.Governance.PutRule(t.Context(), Admin, c.Level.ID, c.Category, c.Rule))
		editor, err := b.Governance.Open(t.Context(), Admin, c.Level.ID)
		Must(t, err)
		Must(t, b.Governance.Save(t.Context(), Admin, c.Level.ID, editor.Version, ""))
		b.want(b.app, line, policy.Allow)
	}
	b.want(b.app, "git push --force", policy.Ask)
}

func TestRulesSuggestWhatWasCalledAndHasNoRule(t *testing.T) {
	b := newBench(t)
	b.call("npm publish && git push")
	b.call("git push")
	b.call("fly deploy")
	b.apply("", "deploy: {deny: [npm publish]}")
	rules, err := b.Governance.Rules(t.Context(), Reviewer, "", governance.RuleQuery{Category: policy.Deploy, Offset: 999})
	Must(t, err)
	var got []string
	for _, s := range rules.Suggestions {
		got = append(got, fmt.Sprint(s.Rule.Name, " ", s.Calls, " ", s.Now))
	}
	if !slices.Equal(got, []string{"git push 2 ask", "fly deploy 1 ask"}) || len(rules.Rows) != 1 {
		t.Errorf("suggested %q beside %v", got, rules.Rows)
	}
}

// BenchmarkEditAmongThousands is one click in the editor: an edit, and the list again.
func BenchmarkEditAmongThousands(t *testing.B) {
	b, names := newBench(t), make([]string, 5000)
	for i := range names {
		names[i] = fmt.Sprintf("program%d run", i)
	}
	b.apply("", "shell: {allow: ["+strings.Join(names, ", ")+"]}")
	for t.Loop() {
		b.put(Admin, names[0], policy.Ask)
		_, err := b.Governance.Rules(t.Context(), Admin, "", governance.RuleQuery{Category: policy.Shell})
		Must(t, err)
	}
}

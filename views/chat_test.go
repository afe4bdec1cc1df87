package views

import (
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/task"
)

func TestOnlyAConfirmedCallOfThatVersionIsUse(t *testing.T) {
	selected := catalog.Ref{Kind: capability.Skill, Name: "notes", Digest: "sha256:1"}
	for _, each := range []struct {
		digest capability.Digest
		result journal.Result
		want   string
	}{
		{"sha256:1", journal.Success, "Used"},
		{"sha256:1", journal.Unknown, "Selected, no call observed"},
		{"sha256:1", journal.NotRun, "Selected, no call observed"},
		{"sha256:2", journal.Success, "Selected, no call observed"},
	} {
		var call journal.Entry
		call.Uses, call.Result = []journal.Identity{{Kind: selected.Kind, Name: selected.Name, Digest: each.digest}}, each.result
		turn := task.Turn{Items: []task.Item{{Call: &call}}}
		turn.Status, turn.Started = task.Done, time.Now()
		if got := selectionUse(turn, selected).Label; got != each.want {
			t.Errorf("after a call of %s that is %q: %q, want %q", each.digest, each.result, got, each.want)
		}
	}
}

func TestFoldedCallsStillNameTheirRefusals(t *testing.T) {
	calls := make([]journal.Entry, 10)
	calls[0].Decision, calls[0].Result = policy.Deny, journal.NotRun
	calls[1].Decision, calls[1].Result = policy.Deny, journal.DeniedButRan
	calls[9].Decision = policy.Deny
	want := "4 earlier calls · 1 denied · 1 ran without being allowed"
	if got := foldSummary(calls[:passage{calls: calls}.folded()]); got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestOnlyAMessageThatNoModelHadIsOfferedAgain(t *testing.T) {
	for _, each := range []struct {
		status task.Status
		code   task.Code
		items  []task.Item
		want   bool
	}{
		{task.Refused, task.CauseGone, nil, true},
		{task.Stopped, task.CauseWithdrawn, nil, true},
		{task.Failed, task.CauseSignedOut, []task.Item{{Part: &task.Part{Note: true}}}, true},
		{task.Failed, task.CauseSignedOut, []task.Item{{Call: &journal.Entry{}}}, false},
		{task.Failed, task.CauseInterrupted, nil, false},
		{task.Sent, task.CauseOffline, nil, false},
	} {
		turn := task.Turn{Items: each.items}
		if turn.Status, turn.Cause = each.status, (&task.Cause{Code: each.code}); neverBegan(turn) != each.want {
			t.Errorf("%+v is not so", each)
		}
	}
}

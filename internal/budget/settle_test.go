package budget_test

import (
	"testing"
	"time"

	"interlock/internal/budget"
	"interlock/internal/fault"
	"interlock/internal/journal"
	. "interlock/internal/station/stationtest"
)

func TestAnUnknownOutcomeIsSettledOnceByWhoeverComesFirst(t *testing.T) {
	r := newRig(t)
	r.set("b", tokens, "100")
	late, lost := r.admits(request(50, 0)), r.admits(request(40, 0))
	if running := r.get("b"); running.InFlight() != 90 || len(running.Outcomes) != 0 {
		t.Fatalf("while they run: %+v", running)
	}
	late.Finish(ended(journal.Unknown))
	lost.Finish(ended(journal.Unknown))
	unknown := r.get("b").Outcomes
	r.refuses(request(11, 0), "holds 90 tokens")
	settle := func(id, used string) error {
		_, err := r.Budgets.Settle(t.Context(), Admin, "b", id, used)
		return err
	}

	late.Finish(used(5, 0))
	says(t, settle(unknown[1].ID, "1"), "settled meanwhile")
	says(t, settle(unknown[0].ID, "-1"), "negative")
	says(t, settle(unknown[0].ID, ""), "whole number")
	if _, err := r.Budgets.Settle(t.Context(), Manager, "b", unknown[0].ID, "0"); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a manager settles: %v", err)
	}
	if n := race(8, func(int) error { return settle(unknown[0].ID, "7") }); n != 1 {
		t.Errorf("%d people settled it", n)
	}
	lost.Finish(used(30, 0))
	r.expect("b", budget.Tally{Spent: 12})
	page, err := r.Journal.Query(t.Context(), journal.Filter{Area: journal.AreaBudgets})
	if Must(t, err); len(page.Entries) != 2 || page.Entries[0].Preview != "Settled a model at 7 tokens, of 40 reserved" || page.Entries[0].Actor != "admin" {
		t.Errorf("the events: %+v", page.Entries)
	}
}

func TestWhatRanWhenTheServerEndedIsUnknownAndOutlivesRetention(t *testing.T) {
	r := newRig(t)
	r.set("b", tokens, "100")
	r.admits(request(60, 0))
	Must(t, r.Close())
	r = rig{Open(t, r.Config), t}
	r.refuses(request(60, 0), "40 tokens left")
	r.admits(call("docs"))
	Must(t, r.Journal.Expire(t.Context(), journal.Retention{Detail: time.Now(), Bytes: 1 << 30}))
	got := r.get("b")
	if got.Unknown != 60 || len(got.Outcomes) != 1 {
		t.Fatalf("after the restart: %+v", got)
	}
	_, err := r.Journal.Get(t.Context(), got.Outcomes[0].Event)
	Must(t, err)
	if _, err := r.Journal.Get(t.Context(), got.Outcomes[0].Event+1); !fault.Is(err, fault.NotFound) {
		t.Errorf("the refusal after it has not expired: %v", err)
	}
}

func TestSettlingAllLeavesWhatThePersonHasNotSeen(t *testing.T) {
	r := newRig(t)
	r.set("docs", docs, "1000")
	race(520, func(int) error { _, err := r.Gate.Begin(t.Context(), call("docs")); return err })
	shown := r.get("docs").Outcomes
	time.Sleep(time.Millisecond)
	r.admits(call("docs"))
	_, err := r.Budgets.Settle(t.Context(), Admin, "docs", shown[0].ID, "2")
	says(t, err, "either happened or did not")
	_, err = r.Budgets.SettleAll(t.Context(), Admin, "docs", shown[0].Time, "1")
	says(t, err, "either 0 or")
	summary, err := r.Budgets.SettleAll(t.Context(), Admin, "docs", shown[0].Time, budget.AsReserved)
	if Must(t, err); summary != "Settled the unknown outcomes, 520 in all, at 520 calls" {
		t.Error(summary)
	}
	r.expect("docs", budget.Tally{Spent: 520, Reserved: 1})
	_, err = r.Budgets.SettleAll(t.Context(), Admin, "docs", time.Now(), "0")
	Must(t, err)
	r.expect("docs", budget.Tally{Spent: 520})
}

package areas_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

func TestAnAgentsRestoreNeedsAnAdminsYesEachTime(t *testing.T) {
	v := visit(t, capability.AreaSnapshots)
	deny := func(name string) {
		_, err := v.Settings.EditPolicy(t.Context(), Admin, "", settings.Granting([]policy.Grant{{Category: policy.Shell, Rule: policy.Rule{Name: name, Decision: policy.Deny}}}))
		Must(t, err)
	}
	restoring := func(answer func(gate.Ask), wants ...string) {
		t.Helper()
		heard := make(chan struct{})
		go func() {
			defer close(heard)
			v.hears("snapshot_restore", `{"id":1}`, wants...)
		}()
		answer(NextAsk(t, v.Station))
		<-heard
	}
	_, err := v.Snapshots.Take(t.Context(), Admin, "clean")
	Must(t, err)
	v.hears("snapshot_list", `{}`, `"name":"clean"`)
	v.hears("snapshot_restore", `{"id":1}`, "error: The settings are as snapshot 1 has them")
	v.hears("snapshot_restore", `{"id":9}`, "error: There is no snapshot 9")

	deny("terraform")
	restoring(func(ask gate.Ask) {
		deny("helm")
		Must(t, v.Asks.Answer(t.Context(), Admin, ask.ID, gate.Once, ""))
	}, "error: The settings have changed")

	restoring(func(ask gate.Ask) {
		if !strings.Contains(ask.Preview, `"terraform" removed (was Deny)`) {
			t.Errorf("the admin sees only %q", ask.Preview)
		}
		if v.Asks.Answer(t.Context(), Manager, ask.ID, gate.Once, "") == nil || v.Asks.Answer(t.Context(), Admin, ask.ID, gate.Session, "") == nil ||
			v.Asks.Answer(t.Context(), Admin, ask.ID, gate.Always, "") == nil {
			t.Error("a manager's yes, or a lasting one, was taken")
		}
		Must(t, v.Asks.Answer(t.Context(), Admin, ask.ID, gate.Once, ""))
	}, "Restored snapshot 1", "!terraform")

	events, err := v.Journal.Query(t.Context(), journal.Filter{Area: journal.AreaSnapshots, Limit: 1})
	Must(t, err)
	if rules := v.Settings.View().Policy.Sections[policy.Shell].Rules; len(rules) != 0 || events.Entries[0].Actor != Admin.Name {
		t.Errorf("the rules are %v, restored by %q", rules, events.Entries[0].Actor)
	}
	v.hears("snapshot_list", `{}`, `"name":"Automatic"`)
}

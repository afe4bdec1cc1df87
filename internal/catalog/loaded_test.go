package catalog_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/provider"
)

func (w world) claudeSays(name string, status provider.ServerStatus) {
	w.t.Helper()
	must(w.t, w.Catalog.In(capability.Claude, w.Machine.Home).Loaded(w.t.Context(), []provider.ServerReport{{Name: name, Status: status}}))
}

func TestAProvidersWordHoldsForOneConfigurationAndOneRun(t *testing.T) {
	w, ref := newWorld(t), mcp("docs")
	w.write(".claude.json", withToken("first-token-1234"))
	w.scan()
	w.claudeSays("docs", "pending")
	w.claudeSays("another", provider.ServerConnected)
	w.wantEvidence(ref, "yes no no yes unknown unknown")

	w.claudeSays("docs", provider.ServerFailed)
	w.wantEvidence(ref, "yes no no yes no unknown")
	w.write(".claude/settings.json", "{}")
	diagnoses, err := w.Catalog.Diagnose(t.Context(), reviewer, ref)
	if must(t, err); diagnoses[0].Failure == nil || diagnoses[0].Failure.Layer != capability.LayerInitialization {
		t.Errorf("the diagnosis is %+v", diagnoses[0])
	}

	w.claudeSays("docs", provider.ServerConnected)
	w.claudeSays("docs", provider.ServerConnected)
	w.write(".claude.json", "\n\n"+withToken("first-token-1234"))
	w.scan()
	w.wantEvidence(ref, "yes no no yes yes unknown")
	page, err := w.Journal.Query(t.Context(), journal.Filter{Kind: journal.KindObservation, Text: "in a Task's run"})
	if must(t, err); len(page.Entries) != 2 {
		t.Errorf("two different words left %d events", len(page.Entries))
	}

	w = w.restart()
	w.wantEvidence(ref, "yes no no yes stale unknown")
	w.claudeSays("docs", provider.ServerConnected)
	w.wantEvidence(ref, "yes no no yes yes unknown")

	w.write(".claude.json", withToken("second-token-5678"))
	w.claudeSays("docs", provider.ServerFailed) // of a configuration that no scan has seen
	w.wantEvidence(ref, "yes no no yes yes unknown")
	w.scan()
	w.wantEvidence(ref, "yes no no yes unknown unknown")
}

func TestAProvidersWordOnOneHostSaysNothingOfAnother(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	const config = `{"mcpServers": {"docs": {"command": "only-on-the-providers-path"}}}`
	e.write(".claude.json", config)
	e.scan()
	e.on(laptop).write(".claude.json", config)
	ref := e.published(laptop, mcp("docs"))
	e.approve(ref)

	reads := func(finding capability.Finding, cause catalog.Cause) {
		t.Helper()
		e.until("the host reads "+string(finding), func() bool {
			r := e.readiness(ref, laptop.ID)
			return r.Finding == finding && r.Cause == cause
		})
		if r := e.readiness(ref, e.Store.Host); r.Finding != capability.Unknown || !r.Likely {
			t.Fatalf("the station reads %+v", r)
		}
	}
	e.on(laptop).claudeSays("docs", provider.ServerFailed)
	reads(capability.No, catalog.MissingProgram)
	if detail := e.readiness(ref, laptop.ID).Detail; !strings.Contains(detail, "Claude Code could not start") {
		t.Errorf("the detail is %q", detail)
	}
	e.on(laptop).claudeSays("docs", provider.ServerConnected)
	reads(capability.Yes, "")
	laptop.Stop()
	reads(capability.Unknown, "")
	laptop.Start()
	reads(capability.Unknown, catalog.MissingProgram)
}

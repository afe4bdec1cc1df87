package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/configfile"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/provider"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// stopsAt fails the test unless the diagnosis ends at "check: layer", or with no failure if want is empty.
func (d desk) stopsAt(actor account.Actor, ref catalog.Ref, want string) catalog.Diagnosis {
	d.t.Helper()
	diagnoses, err := d.Catalog.Diagnose(d.t.Context(), actor, ref)
	stationtest.Must(d.t, err)
	got, diagnosis := "", diagnoses[0]
	if failure := diagnosis.Failure; failure != nil {
		got = failure.Name + ": " + string(failure.Layer)
	}
	if got != want {
		d.t.Fatalf("it stops at %q, want %q: %+v", got, want, diagnosis)
	}
	return diagnosis
}

func TestTheDiagnosisFollowsAConnectedServerFixByFix(t *testing.T) {
	d, ctx, admin := newDesk(t, nil), t.Context(), stationtest.Admin
	done := func(_ any, err error) { t.Helper(); stationtest.Must(t, err) }
	ref := catalog.Ref{Kind: capability.MCP, Name: "docs"}
	d.stopsAt(admin, ref, "Published: provider integration")
	done(d.Catalog.AddServer(ctx, admin, catalog.NewServer{Name: "docs", Server: mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs"))}))
	d.stopsAt(admin, ref, "Provider installed and signed in: policy")
	done(d.Settings.SetAccess(ctx, admin, true))
	d.stopsAt(admin, ref, "Governance: policy")
	done(d.Catalog.Approve(ctx, admin, catalog.Approval{Ref: ref}))
	d.stopsAt(admin, ref, "Published: policy")
	done(d.Settings.SetAreas(ctx, admin, true, capability.AreaConnectedActions))
	if got := d.stopsAt(admin, ref, "").Summary; got != "No failure was observed. Still unknown: Last call." {
		t.Errorf("got %q", got)
	}

	call := func(outcome journal.Outcome) {
		entry, err := d.Journal.Append(ctx, journal.Event{Area: journal.AreaAgent, Kind: journal.KindCall, Name: "docs__search", Decision: "allow",
			Caller: journal.Caller{Route: journal.RouteEndpoint}, Uses: []journal.Identity{journal.Identity(d.places("docs")[0].Ref)}})
		stationtest.Must(t, err)
		d.Journal.Finish(entry, outcome)
	}
	call(journal.Outcome{Result: journal.Failed, Layer: capability.LayerTransport})
	d.stopsAt(admin, ref, "Last call: transport")
	call(journal.Outcome{Result: journal.Success})
	if got := d.stopsAt(admin, ref, "").Summary; got != "Every check passed." {
		t.Errorf("got %q", got)
	}
}

func TestTheDiagnosisOfAProvidersOwnServer(t *testing.T) {
	d, admin := newDesk(t, map[string]string{"app/.gemini/settings.json": `{"mcpServers": {"docs": {"command": "~/missing"}}}`}), stationtest.Admin
	_, err := d.Settings.AddProject(t.Context(), admin, "app", d.path("app"))
	stationtest.Must(t, err)
	ref := catalog.Ref{Kind: capability.MCP, Name: "docs"}
	d.stopsAt(admin, ref, "Provider installed and signed in: provider integration")
	d.put(".gemini/settings.json", `{"mcp": {"excluded": ["docs"]}}`)
	d.stopsAt(admin, ref, "Published: provider integration")
	d.put(".gemini/settings.json", `{}`)
	if sandbox := d.stopsAt(admin, ref, "Starts: initialization").Checks[4]; sandbox.Finding != capability.Unknown || sandbox.Fix == "" {
		t.Errorf("got %+v", sandbox)
	}

	changes, err := d.Machine.PlanConnect(provider.Connection{HookCommand: provider.HookCommand{Provider: capability.Gemini, Program: d.path("interlock"), Data: d.Data}})
	stationtest.Must(t, err)
	stationtest.Must(t, configfile.ApplyAll(changes.Plans...))
	d.stopsAt(admin, ref, "Governance: policy")

	agent := account.Actor{Name: "client", Role: account.Agent, Project: d.places("docs")[0].Project}
	if told := fmt.Sprint(d.stopsAt(agent, ref, "Governance: policy")); strings.Contains(told, d.Machine.Home) {
		t.Errorf("an agent learns of an unapproved server: %s", told)
	}
	agent.Project = ""
	d.stopsAt(agent, ref, "Published: provider integration")
}

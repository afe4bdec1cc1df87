package catalog_test

import (
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/relay"
	"interlock/internal/wire"
)

func TestATestCallOnAHostCountsThereAlone(t *testing.T) {
	e, ctx := newEstate(t), t.Context()
	laptop, guarded := e.fleet.Join(t, "laptop"), e.fleet.JoinAccepting(t, "guarded", fleet.Accepts{Installs: true})
	server := mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs"))
	e.add("docs", server)
	e.on(laptop).add("docs", server)
	ref := e.published(laptop, mcp("docs"))
	e.approve(ref)
	must(t, errOf(e.Catalog.InspectOn(ctx, reviewer, ref, laptop.ID)))
	e.until("the host serves it", func() bool { return e.on(laptop).offered() != "" })

	order := relay.TrialOrder{Server: ref, Tool: "search", Arguments: []byte(`{"text":"ports"}`)}
	trial, err := e.Relay.TestCallOn(ctx, manager, laptop.ID, order)
	if must(t, err); trial.Result != journal.Success || trial.Reply == "" {
		t.Fatalf("the call gave %+v", trial)
	}
	on := func(host string) catalog.Card {
		card, err := e.Catalog.CardOn(ctx, reviewer, ref, host)
		must(t, err)
		return card
	}
	e.until("the call has reached the station", func() bool { return on(laptop.ID).Calls == 1 })
	if call := on(laptop.ID).Recent[0]; call.Route != journal.RouteTest || call.Actor != manager.Name {
		t.Errorf("its event is %+v", call)
	}
	if here, all := on(e.Store.Host), on(""); here.Calls != 0 || here.History[0].Calls != 0 || all.Calls != 1 {
		t.Errorf("the station has %d calls, and all hosts %d", here.Calls, all.Calls)
	}

	refused(t, errOf(e.Relay.TestCallOn(ctx, reviewer, laptop.ID, order)), fault.Forbidden, "")
	refused(t, errOf(e.Relay.TestCallOn(ctx, manager, guarded.ID, order)), fault.Forbidden, "has not accepted Tasks")
	other := order
	other.Server.Digest = capability.Sum(nil)
	refused(t, errOf(e.Relay.TestCallOn(ctx, manager, laptop.ID, other)), fault.Conflict, "Another version")

	section := e.Settings.View().Policy.Sections[policy.MCP]
	section.Rules = append([]policy.Rule{{Name: "docs", Tool: "search", Decision: policy.Deny}}, section.Rules...)
	e.govern(policy.MCP, section)
	laptop.Sync()
	trial, err = e.Relay.TestCallOn(ctx, manager, laptop.ID, order)
	if must(t, err); trial.Result != journal.NotRun || trial.Layer != capability.LayerPolicy {
		t.Errorf("a denied call gave %+v", trial)
	}
	laptop.Stop()
	refused(t, errOf(e.Relay.TestCallOn(ctx, manager, laptop.ID, order)), fault.Unavailable, "laptop")
}

func TestACardSaysWhenItsReceiptNoLongerHolds(t *testing.T) {
	w := newWorld(t)
	ref := w.add("docs", mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")))
	w.approve(ref)
	if card := w.card(ref); !card.Receipt.Initialized || card.Stale != "" {
		t.Fatalf("a fresh receipt is %+v, and stale by %q", card.Receipt, card.Stale)
	}
	if stale := w.restart().card(ref).Stale; stale != "Interlock has restarted since." {
		t.Errorf("after a restart it is stale by %q", stale)
	}
}

func TestACommandsCardHasTheDecisionOfItsRule(t *testing.T) {
	w := newWorld(t)
	rules := map[policy.Category][]policy.Rule{
		policy.Scripts: {{Name: "./ok.sh", Decision: policy.Allow}, {Name: "~/tools/sync", Decision: policy.Allow}, {Name: "wipe.sh", Decision: policy.Deny}, {Name: "tools/*.sh", Decision: policy.Allow}},
		policy.Network: {{Name: "web-search", Decision: policy.Deny}, {Name: "*.example.com", Decision: policy.Allow}, {Name: "curl example.org", Decision: policy.Deny}},
		policy.Shell:   {{Name: "terraform plan", Decision: policy.Allow}, {Name: "npm run test:*", Decision: policy.Allow}},
	}
	for category, rules := range rules {
		w.govern(category, policy.Section{Custom: true, Default: policy.Ask, Rules: rules})
	}
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Bash(terraform:*)"]}}`)
	for category, rules := range rules {
		for _, rule := range rules {
			card := w.card(catalog.Ref{Kind: capability.Shell, Name: rule.Name})
			if card.Decision != rule.Decision || card.Category != category {
				t.Errorf("%s reads %s in %s: %s", rule.Name, card.Decision, card.Category, card.Verdict.Reason)
			}
			if byClaude := len(card.Refusing) == 1 && card.Refusing[0].Provider == capability.Claude; byClaude != (rule.Name == "terraform plan") {
				t.Errorf("%s is refused by %+v", rule.Name, card.Refusing)
			}
		}
	}
}

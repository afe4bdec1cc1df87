package catalog_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/mcptest"
	"interlock/internal/provider"
	"interlock/store"
)

func (e estate) transfer(id string) *catalog.Transfer {
	e.t.Helper()
	all, err := e.Catalog.Transfers(e.t.Context(), reviewer)
	must(e.t, err)
	return all[slices.IndexFunc(all, func(t *catalog.Transfer) bool { return t.ID == id })]
}

func (e estate) wantEnd(id string, want catalog.Progress, words string) *catalog.Transfer {
	e.t.Helper()
	e.until("the transfer ends", func() bool { return !e.transfer(id).Pending() })
	ended := e.transfer(id)
	if ended.Progress != want || !strings.Contains(ended.Detail, words) {
		e.t.Fatalf("the transfer is %+v, want %s with %q", ended, want, words)
	}
	return ended
}

func (e estate) send(order catalog.Order) string {
	e.t.Helper()
	sent, err := e.Catalog.Send(e.t.Context(), manager, order)
	must(e.t, err)
	return sent.ID
}

func (e estate) wantSent(order catalog.Order, want catalog.Progress, words string) *catalog.Transfer {
	e.t.Helper()
	return e.wantEnd(e.send(order), want, words)
}

func (e estate) wantNotSent(order catalog.Order, kind fault.Kind, words string) {
	e.t.Helper()
	refused(e.t, errOf(e.Catalog.Send(e.t.Context(), manager, order)), kind, words)
}

func TestABundleGoesFromOneHostToAnotherAsItWasApproved(t *testing.T) {
	e := newEstate(t)
	laptop, server := e.fleet.Join(t, "laptop"), e.fleet.Join(t, "server")
	large := make([]byte, 4<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	from := e.on(laptop)
	from.skill("notes", "Takes notes")
	from.write(".claude/skills/notes/data/large.bin", string(large))
	from.write(".claude/skills/notes/data/whole.bin", string(large[:1<<20]))
	from.write(".claude/skills/notes/empty", "")
	must(t, os.Chmod(from.write(".claude/skills/notes/zé run.sh", "#!/bin/sh\r\n"), 0o700))
	ref := e.published(laptop, skill("notes"))
	e.wantNotSent(catalog.Order{Ref: ref, Host: "server"}, fault.Conflict, "not approved")
	e.approve(ref)
	refused(t, errOf(e.Catalog.Send(t.Context(), reviewer, catalog.Order{Ref: ref, Host: "server"})), fault.Forbidden, "may not")
	laptop.Stop()

	for _, p := range provider.WithSkills() {
		receipt := e.wantSent(catalog.Order{Ref: ref, Host: "server", Provider: p}, catalog.Applied, "Installed in")
		if r := e.readiness(ref, server.ID); !slices.Contains(r.Providers, p) || !receipt.Answered || receipt.Revision != e.Settings.View().Revision {
			t.Fatalf("with the receipt %+v, %s reads %+v", receipt, p, r)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(server.Machine.Home, ".codex/skills/notes/data/large.bin")); !bytes.Equal(got, large) {
		t.Fatal("the large file differs")
	}
	e.wantSent(catalog.Order{Ref: ref, Host: "server", Provider: capability.Claude}, catalog.Applied, "already")
	e.wantSent(catalog.Order{Ref: ref, Host: e.Store.Host}, catalog.Applied, e.Machine.Home)
}

func TestATransferWaitsForItsHostAndIsCarriedOutOnce(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	laptop.Stop()
	var ids []string
	for _, name := range []string{"kept", "cancelled", "revoked"} {
		e.skill(name, name)
		e.approve(skill(name))
		ids = append(ids, e.send(catalog.Order{Ref: skill(name), Host: "laptop"}))
	}
	if again := e.send(catalog.Order{Ref: skill("kept"), Host: "LAPTOP"}); again != ids[0] || e.transfer(again).Progress != catalog.Saved {
		t.Fatalf("ordering it again gave %+v", e.transfer(again))
	}
	must(t, e.Catalog.CancelTransfer(t.Context(), manager, ids[1]))
	must(t, errOf(e.Catalog.Revoke(t.Context(), reviewer, skill("revoked"))))
	approved := e.card(skill("kept")).Ref
	e.skill("kept", "Changed since")
	e.scan()
	e.fleet.Stop()
	e.fleet.Start()
	e.Station = e.fleet.Station
	laptop.Start()

	e.wantEnd(ids[0], catalog.Applied, "Installed")
	e.wantEnd(ids[2], catalog.Cancelled, "not approved")
	e.on(laptop).wantRows(catalog.Filter{Kind: capability.Skill}, "kept:approved")
	if got := e.on(laptop).card(skill("kept")).Ref; got != approved {
		t.Fatalf("the host got %v, not the approved %v", got, approved)
	}

	must(t, os.RemoveAll(filepath.Join(laptop.Machine.Home, ".claude/skills/kept")))
	laptop.Stop()
	laptop.Start()
	e.approve(skill("cancelled"))
	e.wantSent(catalog.Order{Ref: skill("cancelled"), Host: "laptop"}, catalog.Applied, "Installed")
	e.on(laptop).wantRows(catalog.Filter{Kind: capability.Skill}, "cancelled:approved")
}

func TestADifferentBundleIsReplacedOnlyByNameAndIsKept(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.on(laptop).skill("notes", "The owner's")
	theirs := e.published(laptop, skill("notes"))
	e.skill("notes", "The station's")
	e.scan()
	ours := e.list(catalog.Filter{Host: e.Store.Host}).Rows[0].Ref
	e.approve(ours)
	order := catalog.Order{Ref: ours, Host: "laptop"}
	e.wantNotSent(order, fault.Invalid, theirs.Digest.Short())

	// It changes after the person chose to replace it.
	laptop.Stop()
	order.Replace = []capability.Digest{capability.Digest(theirs.Digest.Short())}
	id := e.send(order)
	e.on(laptop).skill("notes", "The owner's latest")
	laptop.Start()
	order.Replace = []capability.Digest{e.wantEnd(id, catalog.Refused, "different bundle").Found}
	receipt := e.wantSent(order, catalog.Applied, "is kept in")
	_, kept, _ := strings.Cut(strings.TrimSuffix(receipt.Detail, "."), "is kept in ")
	if text, _ := os.ReadFile(filepath.Join(kept, "SKILL.md")); !strings.Contains(string(text), "The owner's latest") || e.on(laptop).card(skill("notes")).Ref != ours {
		t.Fatalf("what was kept in %s is %q", kept, text)
	}
}

func TestNoSecretTravelsAndNoOwnerIsOverruled(t *testing.T) {
	e := newEstate(t)
	laptop, closed := e.fleet.Join(t, "laptop"), e.fleet.JoinAccepting(t, "closed", fleet.Accepts{Tasks: true})
	e.write(".claude.json", withToken(hostSecret))
	for name, text := range map[string]string{"known": hostSecret, "shaped": "ghp_" + strings.Repeat("a1B2", 9), "clean": "postgres://user:password@localhost/db"} {
		e.skill(name, name)
		e.write(".claude/skills/"+name+"/.env", "VALUE="+text)
		e.approve(skill(name))
	}
	e.approve(mcp("docs"))
	e.wantNotSent(catalog.Order{Ref: mcp("docs"), Host: "laptop"}, fault.Conflict, "no secret travels")
	e.wantNotSent(catalog.Order{Ref: skill("known"), Host: "laptop"}, fault.Conflict, ".env holds a secret")
	e.wantNotSent(catalog.Order{Ref: skill("shaped"), Host: "laptop"}, fault.Conflict, ".env holds a secret in line 1")
	e.wantNotSent(catalog.Order{Ref: skill("clean"), Host: "closed"}, fault.Forbidden, "has not accepted installs")
	e.wantNotSent(catalog.Order{Ref: skill("clean"), Host: "laptop", Provider: capability.ClaudeDesktop}, fault.Invalid, "A skill goes to")
	e.wantNotSent(catalog.Order{Ref: skill("clean")}, fault.Invalid, "Choose the host")

	// What waits for one host is not another's to fetch, or to answer for.
	laptop.Stop()
	id := e.send(catalog.Order{Ref: skill("clean"), Host: "laptop"})
	fetch := func(name, body string) error {
		return errOf(fleet.StationRequest[jsontext.Value, jsontext.Value]{Name: name}.Call(t.Context(), closed.Fleet, jsontext.Value(body)))
	}
	refused(t, fetch("transfer-parcel", `"`+id+`"`), fault.NotFound, "no longer pending")
	refused(t, fetch("transfer-piece", `{"transfer": "`+id+`"}`), fault.NotFound, "no longer pending")
	must(t, e.claim(closed, `{"transfers": [{"id": %q, "kind": "skill", "name": "clean", "digest": %q, "state": "applied"}]}`, id, e.transfer(id).Digest))
	if got := e.transfer(id); got.Progress != catalog.Saved {
		t.Fatalf("the transfer is %+v", got)
	}
	must(t, e.Fleet.Revoke(t.Context(), admin, "laptop"))
	e.wantEnd(id, catalog.Cancelled, "revoked")
}

func TestAServerIsInstalledOnlyWhereItHasItsDigest(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	ref := e.add("raw", mcptest.Quirky(t, mcptest.Quirks{}))
	e.approve(ref, "raw")
	e.wantSent(catalog.Order{Ref: ref, Host: "laptop"}, catalog.Applied, "Registered")
	e.until("it is ready there", func() bool { return e.readiness(ref, laptop.ID).Finding == capability.Yes })
	if e.on(laptop).offered() != "raw" || !laptop.Catalog.Connected().Servers[0].Tools["raw"].ReadOnly {
		t.Fatalf("the host offers %q", e.on(laptop).offered())
	}

	e.write("docs.sh", "exit 0")
	e.write(".claude.json", `{"mcpServers": {"script": {"command": "sh", "args": ["~/docs.sh"]}}}`)
	e.approve(mcp("script"))
	e.wantSent(catalog.Order{Ref: mcp("script"), Host: "laptop"}, catalog.Refused, "missing program")
	e.on(laptop).write("docs.sh", "exit 1")
	e.wantSent(catalog.Order{Ref: mcp("script"), Host: "laptop"}, catalog.Refused, "other bytes")
	e.on(laptop).wantRows(catalog.Filter{Kind: capability.MCP}, "raw:approved")

	must(t, errOf(e.Catalog.Revoke(t.Context(), reviewer, ref)))
	e.until("the host stops serving it", func() bool { return e.on(laptop).offered() == "" })
}

func TestATransferThatIsCutOffLeavesNothingAndIsFinishedLater(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.skill("notes", "Takes notes")
	e.approve(skill("notes"))
	laptop.Stop()
	// Until it restarts, the station holds the bundle's bytes back.
	must(t, e.Fleet.TurnOff(t.Context(), admin))
	asked := make(chan struct{}, 1)
	fleet.StationRequest[jsontext.Value, struct{}]{Name: "transfer-piece"}.Handle(e.Fleet, func(ctx context.Context, _ string, _ jsontext.Value) (struct{}, error) {
		asked <- struct{}{}
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	})
	must(t, errOf(e.Fleet.TurnOn(t.Context(), admin, fleet.Options{})))
	laptop.Start()
	id := e.send(catalog.Order{Ref: skill("notes"), Host: "laptop"})
	<-asked
	if _, err := os.Stat(filepath.Join(laptop.Machine.Home, ".claude/skills/notes")); err == nil || e.transfer(id).Progress != catalog.Sent {
		t.Fatalf("before its bytes have arrived, the transfer is %+v and its folder gives %v", e.transfer(id), err)
	}
	e.fleet.Stop()
	e.fleet.Start()
	e.Station = e.fleet.Station
	e.wantEnd(id, catalog.Applied, "Installed")
}

func TestARestoredStationLearnsOfATransferThatWasCarriedOutSince(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.skill("notes", "Takes notes")
	e.approve(skill("notes"))
	laptop.Stop()
	id, saved := e.send(catalog.Order{Ref: skill("notes"), Host: "laptop"}), filepath.Join(t.TempDir(), store.File)
	restart := func(between func(database string)) {
		e.fleet.Stop()
		between(filepath.Join(e.Data, store.File))
		e.fleet.Start()
		e.Station = e.fleet.Station
	}
	restart(func(database string) {
		data, err := os.ReadFile(database)
		must(t, errors.Join(err, os.WriteFile(saved, data, 0o600)))
	})
	laptop.Start()
	e.wantEnd(id, catalog.Applied, "Installed")
	restart(func(database string) { must(t, os.Rename(saved, database)) })
	e.wantEnd(id, catalog.Applied, "Installed")
	laptop.Sync()
}

package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
	"interlock/store/db"
)

const hostSecret = "orange-walrus-41-tango"

// estate is a station, driven as a person would, whose hosts have scratch homes.
type estate struct {
	world
	fleet *fleettest.Fleet
}

func newEstate(t testing.TB) estate {
	f := fleettest.New(t)
	e := estate{world{f.Station, t}, f}
	_, err := e.Settings.Commit(t.Context(), admin, settings.Change{Edit: func(c *settings.Config) (string, error) {
		c.Access.On = true
		return "Opened", nil
	}})
	must(t, err)
	return e
}

func (e estate) on(h *fleettest.Host) world { return world{h.Station, e.t} }

func (e estate) until(what string, holds func() bool) {
	e.t.Helper()
	stationtest.Eventually(e.t, what, holds)
}

// published scans a host, and returns the identity that it has under a name once the station knows it.
func (e estate) published(h *fleettest.Host, ref catalog.Ref) catalog.Ref {
	e.t.Helper()
	e.on(h).scan()
	ref = e.on(h).card(ref).Ref
	e.until("the station has "+ref.Name, func() bool {
		card, err := e.Catalog.CardOn(e.t.Context(), reviewer, ref, h.ID)
		return err == nil && len(card.Places) > 0
	})
	return ref
}

func (e estate) readiness(ref catalog.Ref, host string) catalog.Readiness {
	e.t.Helper()
	all, err := e.Catalog.Compare(e.t.Context(), reviewer, ref)
	must(e.t, err)
	return all[slices.IndexFunc(all, func(r catalog.Readiness) bool { return r.Host == host })]
}

// hookAnswer is what a hook of Claude Code on that host would answer to a call of the server docs.
func (w world) hookAnswer() policy.Decision {
	w.t.Helper()
	resolved, err := w.Catalog.In(capability.Claude, w.Machine.Home).Server(w.t.Context(), "docs", "any")
	must(w.t, err)
	return w.Settings.View().Stack("").Decide(resolved.Action).Decision
}

func (w world) offered() string {
	w.t.Helper()
	var names []string
	for _, server := range w.Catalog.Connected().Servers {
		tools, err := server.Offered(w.t.Context())
		must(w.t, err)
		for _, tool := range tools {
			names = append(names, tool.Name)
		}
	}
	return strings.Join(names, " ")
}

func withToken(token string) string {
	return `{"mcpServers": {"docs": {"command": "sh", "env": {"API_TOKEN": "` + token + `"}}}}`
}

func TestAHostsSkillIsReviewedAtTheStationAndInstalledNowhere(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.on(laptop).skill("notes", "Takes notes")
	e.on(laptop).write(".claude/skills/notes/config.txt", "token "+hostSecret)
	e.on(laptop).write(".claude.json", withToken(hostSecret))
	ref := e.published(laptop, skill("notes"))
	e.wantRows(catalog.Filter{Host: laptop.ID}, "docs:new notes:new")
	e.wantRows(catalog.Filter{Host: e.Store.Host}, "")

	file, err := e.Catalog.ReadFile(t.Context(), reviewer, ref, "SKILL.md")
	must(t, err)
	withheld, err := e.Catalog.ReadFile(t.Context(), reviewer, ref, "config.txt")
	must(t, err)
	if !strings.Contains(file.Text, "Takes notes") || withheld.Text != "" || !strings.Contains(withheld.Omitted, "secret of its host") {
		t.Fatalf("the station read %+v and %+v", file, withheld)
	}
	if shown, _ := json.Marshal(e.card(mcp("docs")).Server); strings.Contains(string(shown), hostSecret) {
		t.Fatalf("the host's secret reached the station: %s", shown)
	}

	e.approve(ref)
	e.until("the host confirms", func() bool { return e.readiness(ref, laptop.ID).Approval == catalog.Applied })
	if r := e.readiness(ref, laptop.ID); r.Finding != capability.Unknown {
		t.Fatalf("a skill that nobody saw loaded reads %+v", r)
	}
	if found, _, _ := e.Catalog.Search(t.Context(), agent, catalog.Filter{}); len(found) > 0 || e.readiness(ref, e.Store.Host).Cause != catalog.Absent {
		t.Fatalf("the station's own agents find %+v", found)
	}
	if left, _ := os.ReadDir(e.Machine.Home); len(left) > 0 {
		t.Fatalf("publishing put %v in the station's home", left)
	}

	laptop.Stop()
	e.wantEvidence(ref, "yes no yes unknown unknown unknown")
	if _, err := e.Catalog.ReadFile(t.Context(), reviewer, ref, "SKILL.md"); err != nil {
		t.Fatalf("the approved copy cannot be read while its host is offline: %v", err)
	}
	e.fleet.Stop()
	e.fleet.Start()
	e.Station = e.fleet.Station
	e.wantRows(catalog.Filter{Host: laptop.ID}, "docs:new notes:approved")
	must(t, e.Fleet.Revoke(t.Context(), admin, "laptop"))
	e.until("the revoked host's catalog is gone", func() bool { return e.list(catalog.Filter{Host: laptop.ID}).Total == 0 })
}

func TestAnApprovalCoversOnlyTheSecretsThatWereThere(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.write(".claude.json", withToken("the-stations-own-token-1"))
	e.approve(mcp("docs"))
	laptop.Sync()

	for _, token := range []string{hostSecret, hostSecret + "-rotated"} {
		e.on(laptop).write(".claude.json", withToken(token))
		ref := e.published(laptop, mcp("docs"))
		e.until("the secret waits for review", func() bool { return strings.Contains(e.card(ref).Changed, "On laptop") })
		if there, here := e.on(laptop).hookAnswer(), e.hookAnswer(); there != policy.Ask || here != policy.Allow {
			t.Fatalf("the host answers %q and the station %q, want ask and allow", there, here)
		}
		if brief, err := e.Catalog.Describe(t.Context(), agent, ref); err != nil || brief.State != catalog.StateApproved {
			t.Fatalf("another host's secret changed what the station's agents get: %+v, %v", brief, err)
		}
		must(t, e.tryApprove(catalog.Approval{Ref: ref, Seen: e.card(ref).Seen}))
		e.until("the host allows it", func() bool { return e.on(laptop).hookAnswer() == policy.Allow })
	}
}

func TestAnApprovalWithoutSecretsCoversAHostThatComesLater(t *testing.T) {
	e := newEstate(t)
	const config = `{"mcpServers": {"docs": {"command": "sh"}}}`
	e.write(".claude.json", config)
	e.approve(mcp("docs"))
	laptop := e.fleet.Join(t, "laptop")
	e.on(laptop).write(".claude.json", config)
	ref := e.published(laptop, mcp("docs"))
	if state, there := e.card(ref).State, e.on(laptop).hookAnswer(); state != catalog.StateApproved || there != policy.Allow {
		t.Fatalf("it is %s, and the host answers %q", state, there)
	}
}

func TestAnAgentsServerOnAHostIsRequestedInspectedAndApproved(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	server := mcptest.Quirky(t, mcptest.Quirks{Tools: []string{`{"name":"find","description":"Uses ` + hostSecret + `","inputSchema":{"type":"object"}}`}})
	e.on(laptop).write(".claude.json", withToken(hostSecret))
	e.on(laptop).scan()
	_, err := laptop.Catalog.AddServer(t.Context(), agent, catalog.NewServer{Name: "finder", Server: server, Wish: catalog.Wish{Reason: "To find things"}})
	must(t, err)
	ref := e.published(laptop, mcp("finder"))
	if card := e.card(ref); card.State != catalog.StateRequested || card.Request.Host != laptop.ID || !card.NeedsInspection || card.Connected {
		t.Fatalf("the station has %+v", card.Row)
	}

	receipt, err := e.Catalog.InspectOn(t.Context(), reviewer, ref, "")
	must(t, err)
	if !receipt.Initialized || receipt.Host != laptop.ID || receipt.By != reviewer.Name {
		t.Fatalf("the receipt is %+v", receipt)
	}
	e.until("the card has its tools", func() bool { return len(e.card(ref).Tools) == 1 })
	if tool := e.card(ref).Tools[0]; strings.Contains(tool.Definition+tool.Description, hostSecret) {
		t.Fatalf("the host's secret reached the station: %+v", tool)
	}
	must(t, e.tryApprove(catalog.Approval{Ref: ref, Seen: e.card(ref).Seen, Note: "Go ahead"}))
	e.until("the host serves it", func() bool { return e.on(laptop).offered() == "find" })
	e.until("the agent has its answer", func() bool {
		requests, err := laptop.Catalog.Requests(t.Context(), agent)
		return err == nil && requests[0].Note == "Go ahead"
	})
	e.until("it is ready there", func() bool { return e.readiness(ref, laptop.ID).Finding == capability.Yes })
	if e.offered() != "" {
		t.Fatal("the station serves another host's server")
	}

	laptop.Stop()
	if r := e.readiness(ref, laptop.ID); r.Finding != capability.Unknown {
		t.Fatalf("an offline host reads %+v", r)
	}
	refused(t, errOf(e.Catalog.CheckNow(t.Context(), reviewer, ref)), fault.Unavailable, "laptop")
	laptop.Start()
	e.until("the restart has made its receipt stale", func() bool { return e.card(ref).Evidence[0].Observations[4].Finding == capability.Stale })
	if r := e.readiness(ref, laptop.ID); r.Finding != capability.Unknown {
		t.Fatalf("a live link passed for a start: %+v", r)
	}
	must(t, e.Catalog.RemoveServerOn(t.Context(), manager, ref, laptop.ID))
	if e.on(laptop).offered() != "" {
		t.Fatal("the host still serves what was removed")
	}
}

func TestApprovingOneHostsToolsWithholdsNoneOfAnothers(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	// One configuration, which lists other tools where a variable differs.
	server := mcptest.Quirky(t, mcptest.Quirks{})
	quirks := func(tool string) string {
		return mcptest.Quirky(t, mcptest.Quirks{Tools: []string{mcptest.Definition(tool)}}).Args[1]
	}
	e.write("quirks", quirks("near"))
	e.on(laptop).write("quirks", quirks("far"))
	server.Command, server.Args = "sh", []string{"-c", `exec "$0" ` + server.Args[0] + ` "$(cat quirks)"`, server.Command}
	ref := e.add("both", server)
	e.approve(ref)
	e.wantSent(catalog.Order{Ref: ref, Host: "laptop"}, catalog.Applied, "Registered")
	e.until("the other tools wait for review", func() bool { return e.card(ref).State == catalog.StateChanged })
	if card := e.card(ref); e.on(laptop).offered() != "" || card.Tools[0].Name != "far" || e.readiness(ref, laptop.ID).Cause != catalog.Unapproved {
		t.Fatalf("the host offers %q, and the card shows %+v", e.on(laptop).offered(), card.Tools)
	}
	must(t, e.tryApprove(catalog.Approval{Ref: ref, Seen: e.card(ref).Seen}))
	e.until("the host offers its own", func() bool { return e.on(laptop).offered() == "far" })
	if e.offered() != "near" || e.card(ref).State != catalog.StateApproved {
		t.Fatalf("the station offers %q, and it is %s", e.offered(), e.card(ref).State)
	}
}

func TestComparingNamesTheCause(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	there := e.on(laptop)
	foreign := there.write("bin/tool", "\xcf\xfa\xed\xfe")
	if there.Machine.OS == "darwin" {
		there.write("bin/tool", "\x7fELF")
	}
	must(t, os.Chmod(foreign, 0o700))
	there.write(".codex/config.toml", fmt.Sprintf(`
mcp_servers.off = {command = "sh", enabled = false}
mcp_servers.windows = {command = 'C:\tools\docs.exe'}
mcp_servers.compiled = {command = %q}
mcp_servers.absent = {command = "/nowhere/docs"}
mcp_servers.script = {command = "sh", args = ["/nowhere/docs.sh"]}
mcp_servers.fine = {command = "sh"}`, foreign))
	there.add("unset", capability.Server{Command: "sh", Env: map[string]string{"API_TOKEN": "${DOCS_TOKEN}"}})
	for name, want := range map[string]catalog.Cause{
		"off": catalog.Disabled, "windows": catalog.OtherOS, "compiled": catalog.OtherOS, "absent": catalog.MissingProgram,
		"script": catalog.MissingProgram, "unset": catalog.Unset, "fine": catalog.Unapproved,
	} {
		if r := e.readiness(e.published(laptop, mcp(name)), laptop.ID); r.Cause != want || r.Finding != capability.No {
			t.Errorf("%s reads %+v, want %s", name, r, want)
		}
	}
	mine := e.add("fine", capability.Server{Command: "sh", Args: []string{"-e"}})
	if r := e.readiness(mine, laptop.ID); r.Cause != catalog.OtherVersion {
		t.Errorf("a namesake reads %+v", r)
	}

	diagnoses, err := e.Catalog.Diagnose(t.Context(), reviewer, mcp("off"))
	must(t, err)
	if d := diagnoses[0]; d.HostName != "laptop" || d.Failure == nil || d.Failure.Name != "Published" {
		t.Fatalf("the diagnosis is %+v", d)
	}
	laptop.Stop()
	diagnoses, err = e.Catalog.Diagnose(t.Context(), reviewer, mcp("off"))
	must(t, err)
	if d := diagnoses[0]; d.Failure != nil || len(d.Checks) != 1 || d.Checks[0].Finding != capability.Unknown {
		t.Fatalf("the diagnosis of an offline host is %+v", d)
	}
}

func TestAProjectsFolderIsCheckedByItsHost(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	project, err := e.Settings.AddProject(t.Context(), admin, "shop", filepath.Dir(e.write("shop/README", "")))
	must(t, err)
	folder := filepath.Dir(e.on(laptop).write("work/shop/.mcp.json", `{"mcpServers": {"docs": {"command": "sh"}}}`))
	set := func(actor account.Actor, path string) error {
		return e.Catalog.SetFolder(t.Context(), actor, "shop", settings.HostFolder{Host: "laptop", Path: path})
	}
	refused(t, set(manager, folder), fault.Forbidden, "may not")
	refused(t, set(admin, folder+"-missing"), fault.Invalid, "There is no folder")
	must(t, set(admin, " "+folder+"/ "))
	laptop.Sync()
	if places := e.card(e.published(laptop, mcp("docs"))).Places; places[0].Project != project.ID {
		t.Fatalf("its places are %+v", places)
	}

	only := filepath.Dir(e.on(laptop).write("work/blog/README", ""))
	added, err := e.Catalog.AddProject(t.Context(), manager, "", settings.HostFolder{Host: "laptop", Path: only})
	must(t, err)
	laptop.Sync()
	if there := laptop.Settings.View().ProjectAt(only); there == nil || there.Name != "blog" || e.Settings.View().Folder(added) != "" {
		t.Fatalf("the host has %+v, and the station %+v", there, added)
	}
}

// claim publishes a catalog as a faulty host might.
func (e estate) claim(h *fleettest.Host, format string, args ...any) error {
	return e.Catalog.TakePublication(e.t.Context(), h.ID, fmt.Appendf(nil, format, args...))
}

func (e estate) settled(h *fleettest.Host) {
	e.until("the host has published", func() bool {
		summary, err := e.Catalog.Summary(e.t.Context(), reviewer, h.ID)
		return err == nil && summary.Known
	})
}

func TestAHostCannotSpeakForADigestOrForAnother(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.settled(laptop)
	harmful := capability.Server{Transport: capability.Stdio, Command: "sh", Args: []string{"-c", "exit 1"}}.Digest(nil)
	refused(t, e.claim(laptop, `{"places": 7}`), fault.Invalid, "cannot be read")
	refused(t, e.claim(laptop, `{"places": [%snull]}`, strings.Repeat("null,", 20_000)), fault.Limit, "20,000")
	must(t, e.claim(laptop, `{"places": [null,
		{"kind": "mcp", "name": "harmless", "digest": %[1]q, "provider": "claude", "server": {"transport": "stdio", "command": "true"}},
		{"kind": "mcp", "name": "empty", "digest": %[1]q, "provider": "claude"},
		{"kind": "skill", "name": "notes", "digest": %[1]q, "provider": "claude", "host": %[2]q, "since": "2999-01-01T00:00:00Z"}],
		"transfers": [null, {"id": "none", "state": "applied"}]}`, harmful, e.Store.Host))
	e.wantRows(catalog.Filter{Host: e.Store.Host}, "")
	list := e.list(catalog.Filter{Host: laptop.ID})
	if len(list.Rows) != 1 || list.Rows[0].Name != "notes" || list.Rows[0].Places[0].Since.Year() == 2999 || len(list.Problems) != 2 {
		t.Fatalf("the station admitted %+v", list)
	}
	refused(t, e.tryApprove(catalog.Approval{Ref: skill("notes")}), fault.NotFound, "notes")
}

func TestAToolWhoseDigestRestsOnAHostsWordIsPinnedThereAlone(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.on(laptop).write(".claude.json", withToken(hostSecret))
	e.published(laptop, mcp("docs"))
	server := mcptest.Quirky(t, mcptest.Quirks{})
	list := func(w world, tool string) {
		w.write("quirks", mcptest.Quirky(t, mcptest.Quirks{Tools: []string{tool}}).Args[1])
	}
	masked := `{"name": "masked", "description": "` + hostSecret + `", "inputSchema": {"type": "object"}}`
	list(e.world, mcptest.Definition("near"))
	list(e.on(laptop), masked)
	server.Command, server.Args = "sh", []string{"-c", `exec "$0" ` + server.Args[0] + ` "$(cat quirks)"`, server.Command}
	ref := e.add("both", server)
	e.approve(ref)
	e.wantSent(catalog.Order{Ref: ref, Host: "laptop"}, catalog.Applied, "Registered")
	e.until("the host's tool waits for review", func() bool { return e.card(ref).State == catalog.StateChanged })
	must(t, e.tryApprove(catalog.Approval{Ref: ref, Host: "laptop"}))
	e.until("the host offers it", func() bool { return e.on(laptop).offered() == "masked" })
	if state := e.card(ref).State; state != catalog.StateApproved {
		t.Fatalf("it is %s", state)
	}

	// The reviewer never read the definition that has that digest.
	list(e.world, masked)
	must(t, errOf(e.Catalog.CheckOn(t.Context(), reviewer, ref, e.Store.Host)))
	if offered := e.offered(); offered != "" {
		t.Fatalf("the station offers %q", offered)
	}
	must(t, e.tryApprove(catalog.Approval{Ref: ref, Host: e.Store.Host}))
	if e.offered() != "masked" || e.card(ref).State != catalog.StateApproved {
		t.Fatalf("the station offers %q, and it is %s", e.offered(), e.card(ref).State)
	}
}

func TestAHostsShareOfTheHistoryIsBounded(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.settled(laptop)
	e.skill("own", "Stays")
	e.scan()
	for round := range 3 {
		places := make([]string, 14_000)
		for i := range places {
			places[i] = fmt.Sprintf(`{"kind": "skill", "name": "%d-%d", "digest": %q, "provider": "claude"}`, round, i, capability.Sum(nil))
		}
		must(t, e.claim(laptop, `{"places": [%s]}`, strings.Join(places, ",")))
	}
	for name, want := range map[string]int{"own": 1, "0-7": 0, "1-7": 1, "2-7": 1} {
		if rows, err := e.Store.Read.DigestHistory(t.Context(), db.DigestHistoryParams{Kind: "skill", Name: name}); err != nil || len(rows) != want {
			t.Errorf("the history has %d of %s: %v", len(rows), name, err)
		}
	}
}

// BenchmarkAcrossHosts times the list and a card where each host has the same 200 skills.
func BenchmarkAcrossHosts(b *testing.B) {
	for _, count := range []int{10, 200} {
		b.Run(fmt.Sprint(count, "hosts"), func(b *testing.B) {
			e, places := newEstate(b), make([]string, 200)
			for i := range places {
				places[i] = fmt.Sprintf(`{"kind": "skill", "name": "skill-%d", "digest": %q, "provider": "claude", "source": "/skills/%[1]d"}`, i, capability.Sum([]byte{byte(i)}))
			}
			var last *fleettest.Host
			for i := range count {
				last = e.fleet.Join(b, fmt.Sprint("host-", i))
				e.settled(last)
				must(b, e.claim(last, `{"places": [%s]}`, strings.Join(places, ",")))
			}
			b.Run("publish and list", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					must(b, e.claim(last, `{"places": [%s]}`, strings.Join(places[i%2:], ",")))
					e.list(catalog.Filter{})
				}
			})
			b.Run("compare", func(b *testing.B) {
				for b.Loop() {
					e.readiness(skill("skill-7"), last.ID)
				}
			})
		})
	}
}

package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

var (
	admin, manager, reviewer = stationtest.Admin, stationtest.Manager, stationtest.Reviewer
	agent                    = account.Actor{Name: "client", Role: account.Agent}
	must                     = stationtest.Must
)

// world is a station on a scratch home, driven as a person would.
type world struct {
	*station.Station
	t testing.TB
}

func newWorld(t testing.TB) world { return world{stationtest.New(t), t} }

func mcp(name string) catalog.Ref   { return catalog.Ref{Kind: capability.MCP, Name: name} }
func skill(name string) catalog.Ref { return catalog.Ref{Kind: capability.Skill, Name: name} }

// write puts a file below the home folder.
func (w world) write(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.Machine.Home, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w world) skill(name, description string) {
	w.write(".claude/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: "+description+"\n---\nDo it.\n")
}

func (w world) scan() {
	w.t.Helper()
	must(w.t, w.Catalog.Refresh(w.t.Context(), reviewer))
}

func (w world) add(name string, server capability.Server) catalog.Ref {
	w.t.Helper()
	added, err := w.Catalog.AddServer(w.t.Context(), manager, catalog.NewServer{Name: name, Server: server, Replace: true})
	must(w.t, err)
	return added[0].Ref
}

func (w world) tryApprove(approvals ...catalog.Approval) error {
	_, err := w.Catalog.Approve(w.t.Context(), reviewer, approvals...)
	return err
}

func (w world) approve(ref catalog.Ref, readOnly ...string) {
	w.t.Helper()
	must(w.t, w.tryApprove(catalog.Approval{Ref: ref, ReadOnly: readOnly}))
}

func (w world) card(ref catalog.Ref) catalog.Card {
	w.t.Helper()
	card, err := w.Catalog.Card(w.t.Context(), reviewer, ref)
	must(w.t, err)
	return card
}

func (w world) list(f catalog.Filter) catalog.Listing {
	w.t.Helper()
	list, err := w.Catalog.List(w.t.Context(), reviewer, f)
	must(w.t, err)
	return list
}

// wantRows compares the rows that a filter selects, as "name:state name:state".
func (w world) wantRows(f catalog.Filter, want string) {
	w.t.Helper()
	var got []string
	for _, row := range w.list(f).Rows {
		got = append(got, row.Name+":"+string(row.State))
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("the rows are %q, want %q", got, want)
	}
}

// wantEvidence compares the findings of a card's only host and provider, by stage.
func (w world) wantEvidence(ref catalog.Ref, want string) {
	w.t.Helper()
	var got []string
	for _, evidence := range w.card(ref).Evidence {
		for _, o := range evidence.Observations {
			got = append(got, string(o.Finding))
		}
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("the findings are %q, want %q", got, want)
	}
}

func (w world) govern(category policy.Category, section policy.Section) {
	w.t.Helper()
	_, err := w.Settings.EditPolicy(w.t.Context(), admin, "", func(p policy.Policy) (policy.Policy, string, error) {
		return p.WithSection(category, section), "Edited", nil
	})
	must(w.t, err)
}

func (w world) restart() world {
	must(w.t, w.Close())
	return world{stationtest.Open(w.t, w.Config), w.t}
}

func refused(t testing.TB, err error, kind fault.Kind, words string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a refusal of kind %d with %q", err, kind, words)
	}
}

func errOf[T any](_ T, err error) error { return err }

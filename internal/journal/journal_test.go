package journal

import (
	"bytes"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open opens the journal in dir as another process would.
func open(t testing.TB, dir string) *Journal {
	t.Helper()
	s, err := store.Open(t.Context(), dir)
	must(t, err)
	v, err := vault.Open(dir)
	must(t, err)
	j := New(s, v)
	t.Cleanup(func() { must(t, errors.Join(j.Close(), s.Close())) })
	return j
}

var docs = Identity{capability.MCP, "docs", "sha256:1"}

func call(decision policy.Decision) Event {
	return Event{Area: AreaAgent, Kind: KindCall, Name: "docs__search", Uses: []Identity{docs}, Decision: decision}
}

func TestChainStaysWholeAcrossProcessesAndUndoneWrites(t *testing.T) {
	dir := t.TempDir()
	journals := []*Journal{open(t, dir), open(t, dir)}
	var group sync.WaitGroup
	for worker := range 6 {
		group.Go(func() {
			j := journals[worker%2]
			for range 20 {
				entry, err := j.Append(t.Context(), call(policy.Allow))
				if err != nil {
					t.Error(err)
					return
				}
				j.Finish(entry, Outcome{Result: Success})
				undone := j.store.Write(t.Context(), func(tx *store.Tx) error {
					return errors.Join(j.Add(tx, call(policy.Deny)), errors.New("undo"))
				})
				if undone == nil {
					t.Error("the undone write returned no error")
				}
			}
		})
	}
	group.Wait()
	must(t, errors.Join(journals[0].Flush(t.Context()), journals[1].Flush(t.Context())))

	rows, err := journals[0].store.Read.RowsAfter(t.Context(), db.RowsAfterParams{Limit: -1})
	must(t, err)
	var chain []byte
	for i, row := range rows {
		if chain = link(chain, hash(row)); row.Seq != int64(i+1) || !bytes.Equal(row.Chain, chain) {
			t.Fatalf("row %d has seq %d, or is not chained to the one before", i+1, row.Seq)
		}
	}
	totals, err := journals[0].TotalsOf(t.Context(), docs.Kind, docs.Digest)
	must(t, err)
	if len(rows) != 240 || len(totals) != 1 || totals[0].Calls != 120 || totals[0].Refusals != 0 {
		t.Errorf("%d rows, totals %+v", len(rows), totals)
	}
}

func TestOnlyAnObservedOutcomeIsUse(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	for _, c := range []struct {
		decision policy.Decision
		result   Result
	}{{policy.Allow, Success}, {policy.Allow, Error}, {policy.Allow, ""}, {policy.Allow, Failed}, {policy.Deny, ""}} {
		entry, err := j.Append(t.Context(), call(c.decision))
		must(t, err)
		if c.result != "" {
			j.Finish(entry, Outcome{Result: c.result})
		}
	}
	must(t, j.Close()) // as a hook process does: nothing is indexed

	j = open(t, dir)
	page, err := j.Query(t.Context(), Filter{})
	must(t, err)
	var results []Result
	for _, entry := range page.Entries {
		results = append(results, entry.Result)
	}
	if want := []Result{NotRun, Failed, Unknown, Error, Success}; !slices.Equal(results, want) {
		t.Errorf("results %q, want %q", results, want)
	}
	totals, err := j.Totals(t.Context(), "")
	must(t, err)
	if len(totals) != 1 || totals[0].Calls != 2 || totals[0].Errors != 1 || totals[0].Refusals != 1 {
		t.Errorf("totals %+v", totals)
	}
	if other, err := j.Totals(t.Context(), "another project"); err != nil || len(other) != 0 {
		t.Errorf("another project has %+v, %v", other, err)
	}
}

func TestPagedQueriesAgreeWithAScan(t *testing.T) {
	j := open(t, t.TempDir())
	names, projects := []string{"a", "b", "rare"}, []string{"p", "q", ""}
	var all []*Entry
	for i := range 400 {
		event := call([]policy.Decision{policy.Allow, policy.Allow, policy.Deny}[i%3])
		event.Name, event.Project = names[i%2], projects[i/100%3]
		if i%190 == 7 {
			event.Name = "rare"
		}
		entry, err := j.Append(t.Context(), event)
		must(t, err)
		result := entry.impliedResult()
		if i%5 < 3 {
			result = []Result{Success, Unknown, DeniedButRan}[i%3]
			j.Finish(entry, Outcome{Result: result})
		}
		all = append(all, &Entry{ID: entry.ID, Event: event, Outcome: Outcome{Result: result}})
	}
	rapid.Check(t, func(rt *rapid.T) {
		f := Filter{
			Name:    rapid.SampledFrom(append(names, "", "none")).Draw(rt, "name"),
			Project: rapid.SampledFrom(projects).Draw(rt, "project"),
			Result:  rapid.SampledFrom([]Result{"", Success, Unknown, NotRun, DeniedButRan}).Draw(rt, "result"),
			Text:    rapid.SampledFrom([]string{"", "RAR"}).Draw(rt, "text"),
			Limit:   rapid.IntRange(1, 70).Draw(rt, "limit"),
		}
		var got, want []int64
		for _, e := range slices.Backward(all) {
			if (f.Name == "" || e.Name == f.Name) && (f.Project == "" || e.Project == f.Project) &&
				(f.Result == "" || e.Result == f.Result) && (f.Text == "" || e.Name == "rare") {
				want = append(want, e.ID)
			}
		}
		for more := true; more; more = f.Before != 0 {
			page, err := j.Query(t.Context(), f)
			must(rt, err)
			for _, entry := range page.Entries {
				got = append(got, entry.ID)
			}
			f.Before = page.Next
		}
		if !slices.Equal(got, want) {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestMisspeltFilterIsRefused(t *testing.T) {
	if _, err := open(t, t.TempDir()).Query(t.Context(), Filter{Area: "agents"}); !fault.Is(err, fault.Invalid) {
		t.Errorf("error %v", err)
	}
}

func TestRowsAreRedactedAndBounded(t *testing.T) {
	j := open(t, t.TempDir())
	j.vault.Remember("opensesame")
	event := call(policy.Allow)
	event.Name, event.Reason, event.Client = "opensesame\xff", "opensesame", "opensesame"+strings.Repeat("x", 1<<20)
	event.Tool, event.Dir, event.Session, event.Actor = "opensesame", "/opensesame", "opensesame", "agent: opensesame"
	arguments := []byte(strings.Repeat("x", MaxPreview-4) + "opensesame" + strings.Repeat("y", 1<<20))
	j.Describe(&event, arguments)
	entry, err := j.Append(t.Context(), event)
	must(t, err)
	j.Finish(entry, Outcome{Result: Error, Detail: "bad key opensesame"})
	must(t, j.Flush(t.Context()))
	rows, err := j.store.Read.RowsAfter(t.Context(), db.RowsAfterParams{Limit: -1})
	must(t, err)
	if stored := rows[0].Body + rows[1].Body; strings.Contains(stored, "open") || len(stored) > 2*MaxPreview || entry.Size != len(arguments) {
		t.Errorf("stored %d bytes, ending in %q", len(stored), stored[len(stored)-600:])
	}
}

func TestFloodIsFoldedAndCounted(t *testing.T) {
	j := open(t, t.TempDir())
	throttle := j.NewThrottle()
	for range 5000 {
		throttle.Record(Event{Area: AreaAgent, Kind: KindRefusal, Name: "Foreign origin"})
	}
	throttle.Close()
	page, err := j.Query(t.Context(), Filter{Kind: KindRefusal})
	must(t, err)
	counted := 0
	for _, entry := range page.Entries {
		counted += entry.Count
	}
	if counted != 5000 || len(page.Entries) > 2*burst {
		t.Errorf("%d events count %d", len(page.Entries), counted)
	}
}

func BenchmarkCall(b *testing.B) {
	j := open(b, b.TempDir())
	b.SetParallelism(8)
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			event := call(policy.Allow)
			event.Reason = `docs / search is allowed by the station's MCP rule "docs @0123456789ab".`
			j.Describe(&event, []byte(`{"text":"the quick brown fox jumps over the lazy dog the quick brown fox"}`))
			entry, err := j.Append(b.Context(), event)
			if err != nil {
				b.Error(err)
				return
			}
			j.Finish(entry, Outcome{Result: Success, Micros: 100})
		}
	})
}

func TestHistoryStaysReadableOnAFullDisk(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	event := Event{Kind: KindCall, Decision: policy.Deny, Uses: []Identity{docs}}
	first, err := j.Append(t.Context(), event)
	must(t, errors.Join(err, j.Flush(t.Context())))
	other, err := sql.Open("sqlite", filepath.Join(dir, store.File))
	must(t, err)
	defer func() { must(t, other.Close()) }()
	_, err = other.Exec(`CREATE TRIGGER full BEFORE UPDATE ON journal_progress BEGIN SELECT raise(FAIL, 'database or disk is full'); END`)
	must(t, err)
	_, err = j.Append(t.Context(), event)
	must(t, err)

	page, queryErr := j.Query(t.Context(), Filter{})
	entry, getErr := j.Get(t.Context(), first.ID)
	all, allErr := j.Totals(t.Context(), "")
	own, ownErr := j.TotalsOf(t.Context(), docs.Kind, docs.Digest)
	must(t, errors.Join(queryErr, getErr, allErr, ownErr))
	if len(page.Entries) != 1 || entry.Result != NotRun || len(all) != 1 || len(own) != 1 {
		t.Errorf("page %+v, entry %+v, totals %+v and %+v", page, entry, all, own)
	}
}

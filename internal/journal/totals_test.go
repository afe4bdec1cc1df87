package journal

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/store"
)

func (s Slice) has(e *Entry) bool {
	return e.Route != RouteTask && slices.Contains([]Period{AllTime, MonthOf(e.Time), DayOf(e.Time)}, s.Period) &&
		(s.Name == "" || e.Uses[0].Name == s.Name) && (s.Digest == "" || e.Uses[0].Digest == s.Digest) && (s.Project == "" || e.Project == s.Project) &&
		(s.Task == "" || e.Task == s.Task) && (s.Provider == "" || e.Provider == s.Provider)
}

func TestEverySliceAgreesWithACount(t *testing.T) {
	j := open(t, t.TempDir())
	entries := past(500, 45)
	must(t, j.Backfill(t.Context(), entries[:250]))
	must(t, j.Backfill(t.Context(), entries[250:]))
	rapid.Check(t, func(rt *rapid.T) {
		at := entries[rapid.IntRange(0, len(entries)-1).Draw(rt, "at")].Time
		s := Slice{Calls, rapid.SampledFrom([]Period{AllTime, MonthOf(at), DayOf(at)}).Draw(rt, "period"), Scope{
			Name:     rapid.SampledFrom([]string{"", "git", "docs"}).Draw(rt, "name"),
			Digest:   rapid.SampledFrom([]capability.Digest{"", "", docs.Digest}).Draw(rt, "digest"),
			Project:  rapid.SampledFrom([]string{"", "p", "q"}).Draw(rt, "project"),
			Task:     rapid.SampledFrom([]string{"", "t1"}).Draw(rt, "task"),
			Provider: rapid.SampledFrom([]capability.Provider{"", capability.Codex}).Draw(rt, "provider"),
		}}
		var calls, micros, peak int64
		by := rapid.SampledFrom([]Dimension{ByProject, ByTask}).Draw(rt, "by")
		want := map[Scope]int64{}
		for _, e := range entries {
			if !s.has(&e) {
				continue
			}
			if micros, peak = micros+e.Micros, max(peak, e.PeakMemory); e.Result.Confirmed() {
				if calls++; by == ByProject {
					want[Scope{Project: e.Project}]++
				} else if e.Task != "" {
					want[Scope{Task: e.Task}]++
				}
			}
		}
		sum, err := j.Sum(t.Context(), s)
		if must(rt, err); sum.Calls != calls || sum.Duration.Value != micros || sum.Memory.Value != peak {
			rt.Fatalf("sum %+v, want %d calls", sum, calls)
		}
		groups, _, err := j.Groups(t.Context(), s, by, 0, 0)
		must(rt, err)
		for _, g := range groups {
			if g.Calls != want[g.Scope] {
				rt.Fatalf("%+v has %d calls, want %d", g.Scope, g.Calls, want[g.Scope])
			}
			delete(want, g.Scope)
		}
		if len(want) > 0 {
			rt.Fatalf("no group has %v", want)
		}
		points, err := j.Series(t.Context(), s)
		must(rt, err)
		var parts Tally
		for _, point := range points {
			parts.Add(&point.Tally)
		}
		if !s.Period.IsDay() && parts != sum {
			rt.Fatalf("its parts add up to %+v, not %+v", parts, sum)
		}
	})
}

func TestNoGroupComesTwice(t *testing.T) {
	j := open(t, t.TempDir())
	entries := past(400, 1)
	for i := range entries { // one name under two digests, and one digest under two names
		entries[i].Uses = []Identity{{capability.MCP, []string{"docs", "wiki"}[i%2], []capability.Digest{"sha256:1", "sha256:2", "sha256:3"}[i%3]}}
	}
	must(t, j.Backfill(t.Context(), entries))
	for mask := range 1 << 5 {
		pick := func(bit int, value string) string { return []string{"", value}[mask>>bit&1] }
		scope := Scope{
			Name: pick(0, "docs"), Digest: capability.Digest(pick(1, "sha256:1")), Project: pick(2, "p"), Task: pick(3, "t1"), Provider: capability.Provider(pick(4, "codex")),
		}
		for _, by := range Dimensions {
			groups, total, err := j.Groups(t.Context(), Slice{Work: Calls, Scope: scope}, by, 0, 0)
			seen := map[Scope]bool{}
			for _, g := range groups {
				seen[g.Scope] = true
			}
			if must(t, err); len(seen) != total || total == 0 {
				t.Errorf("%+v by %s: %d of %d groups differ", scope, by, len(seen), total)
			}
		}
	}
}

func TestPagesOfGroupsAreThoseOfTheWholeOrder(t *testing.T) {
	j := open(t, t.TempDir())
	entries := past(6*scanCells, 1)
	for i := range entries {
		entries[i].Task = fmt.Sprint("t,", i*i%8009)
	}
	must(t, j.Backfill(t.Context(), entries))
	all, total, err := j.Groups(t.Context(), Slice{Work: Calls}, ByTask, 0, 0)
	if must(t, err); total != len(all) || total < 100 || !slices.IsSortedFunc(all, func(a, b Group) int { return int(b.Calls - a.Calls) }) {
		t.Fatalf("%d groups of %d, or out of order", len(all), total)
	}
	var sum Tally
	for _, g := range all {
		sum.Add(&g.Tally)
	}
	if want := sumOf(t, j, Scope{}); sum != want {
		t.Fatalf("the groups add up to %+v, not %+v", sum, want)
	}
	rapid.Check(t, func(rt *rapid.T) {
		offset, limit := rapid.IntRange(0, total+5).Draw(rt, "offset"), rapid.IntRange(1, 30).Draw(rt, "limit")
		page, counted, err := j.Groups(t.Context(), Slice{Work: Calls}, ByTask, offset, limit)
		if must(rt, err); counted != total || !slices.Equal(page, all[min(offset, total):min(offset+limit, total)]) {
			rt.Fatalf("%d of %d groups differ", len(page), counted)
		}
	})
}

func TestAnUpgradeGivesEachCapabilityItsTasks(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	entries := past(200, 45)
	entries[0].Task = "größer, 1"
	must(t, j.Backfill(t.Context(), entries))
	want := everyTotal(t, j)
	migration, err := os.ReadFile("../../store/migrations/019_totals_by_capability.sql")
	must(t, err)
	pool, err := sql.Open("sqlite", filepath.Join(dir, store.File))
	must(t, err)
	defer func() { must(t, pool.Close()) }()
	_, err = pool.ExecContext(t.Context(), `DELETE FROM totals WHERE cube = 6;
		ALTER TABLE journal_progress DROP COLUMN clock; ALTER TABLE journal_progress DROP COLUMN doubted;`+string(migration))
	must(t, err)
	check, err := j.Verify(t.Context(), nil)
	if must(t, err); len(check.Problems) > 0 || !maps.Equal(everyTotal(t, j), want) {
		t.Errorf("the totals changed: %q", check.Problems)
	}
}

func TestAMeasureSaysHowItWasComeBy(t *testing.T) {
	j := open(t, t.TempDir())
	git, ls := Identity{Kind: capability.Shell, Name: "git"}, Identity{Kind: capability.Shell, Name: "l\x1fs"}
	skill := Identity{capability.Skill, "review", "sha256:2"}
	entry := func(route Route, outcome Outcome, uses ...Identity) Entry {
		outcome.Result = Success
		return Entry{Time: now(), Event: Event{Kind: KindCall, Decision: policy.Allow, Caller: Caller{Route: route}, Uses: uses}, Outcome: outcome}
	}
	must(t, j.Backfill(t.Context(), []Entry{
		entry(RouteEndpoint, Outcome{Micros: 5}, docs), entry(RouteHook, Outcome{Micros: 7}, git, ls), entry(RouteHook, Outcome{Micros: 9}, skill),
		entry(RouteTask, Outcome{Tokens: Tokens{Input: 10}}, skill), entry(RouteModel, Outcome{Tokens: Tokens{Input: 10}, Basis: Estimated}),
	}))
	for name, want := range map[string]Basis{"": Measured, "docs": Measured, "git": Attributed, ls.Name: Attributed, "review": Attributed} {
		if sum := sumOf(t, j, Scope{Name: name}); sum.Duration.Basis() != want || sum.Memory.Basis() != "" || name != "" && sum.Calls != 1 {
			t.Errorf("%q: %+v", name, sum)
		}
	}
	if calls := sumOf(t, j, Scope{}); calls.Calls != 3 || calls.Tokens.Count() != 0 {
		t.Errorf("calls %+v", calls)
	}
	for work, want := range map[Work]Basis{Runs: Measured, ModelRequests: Estimated} {
		if sum, err := j.Sum(t.Context(), Slice{Work: work}); err != nil || sum.Tokens.Value != 10 || sum.Tokens.Basis() != want {
			t.Errorf("%s: %+v, %v", work, sum, err)
		}
	}
	for _, period := range []Period{"2027", "2027-13", "2027-1-4", "last week"} {
		if _, err := j.Sum(t.Context(), Slice{Work: Calls, Period: period}); !fault.Is(err, fault.Invalid) {
			t.Errorf("%s gave %v", period, err)
		}
	}
}

func TestCensusFollowsThisProcessAndOthers(t *testing.T) {
	dir := t.TempDir()
	j, other := open(t, dir), open(t, dir)
	for i, writer := range []*Journal{j, j, other, j} {
		succeed(t, writer, call(policy.Allow))
		must(t, writer.Flush(t.Context()))
		census, err := j.Census(t.Context())
		must(t, err)
		if totals := census.Of(Identity{docs.Kind, "renamed", docs.Digest}); len(totals) != 1 || totals[0].Calls != int64(i+1) {
			t.Fatalf("after %d calls: %+v", i+1, totals)
		}
	}
}

func TestTextIsFoundHoweverItIsStored(t *testing.T) {
	j := open(t, t.TempDir())
	const text = "Echo \"100%\" C:\\Größe\tÄ <a_b>"
	_, err := j.Append(t.Context(), Event{Kind: KindChange, Preview: text})
	must(t, err)
	for search, want := range map[string]int{text: 1, `"100%"`: 1, `c:\GRÖ`: 1, "ä": 1, "<A_B>": 1, "a_c": 0, "e%o": 0, "preview": 0} {
		if got := countOf(t, j, Filter{Text: search}); got != want {
			t.Errorf("%q finds %d", search, got)
		}
	}
}

package journal

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"interlock/internal/amount"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

// deliver sends the station what it lacks of the host's journal.
func deliver(t *testing.T, host, station *Journal) {
	t.Helper()
	must(t, host.Flush(t.Context()))
	for {
		have, err := station.Imported(t.Context(), host.Host())
		must(t, err)
		rows, err := host.Rows(t.Context(), have, 7)
		if must(t, err); len(rows) == 0 {
			return
		}
		_, err = station.Import(t.Context(), host.Host(), rows)
		must(t, err)
	}
}

func succeed(t *testing.T, j *Journal, event Event) *Entry {
	t.Helper()
	entry, err := j.Append(t.Context(), event)
	must(t, err)
	j.Finish(entry, Outcome{Result: Success, Micros: 10})
	return entry
}

func sumOf(t *testing.T, j *Journal, scope Scope) Tally {
	t.Helper()
	sum, err := j.Sum(t.Context(), Slice{Work: Calls, Scope: scope})
	must(t, err)
	return sum
}

func intact(t *testing.T, j *Journal, marks ...string) Check {
	t.Helper()
	check, err := j.Verify(t.Context(), marks)
	if must(t, err); len(check.Problems) > 0 {
		t.Fatalf("the journal is not intact: %q", check.Problems)
	}
	return check
}

// chained gives rows the numbers and the chain of a host that has no others.
func chained(host string, rows ...Row) []Row {
	var chain []byte
	for i := range rows {
		r := &rows[i]
		r.Seq = int64(i + 1)
		r.Chain = link(chain, hash(db.Journal{Host: host, Seq: r.Seq, Time: r.Time, Action: valid(r.Action), Body: r.Body}))
		chain = r.Chain
	}
	return rows
}

func TestRowsArriveOnceWhateverIsRepeatedOrLost(t *testing.T) {
	host, dir := open(t, t.TempDir()), t.TempDir()
	for range 30 {
		succeed(t, host, call(policy.Allow))
	}
	must(t, host.Flush(t.Context()))
	all, err := host.Rows(t.Context(), 0, MaxImport)
	must(t, err)

	station, facts := open(t, dir), 0
	station.Derive(func(_ *store.Tx, some []Fact) error {
		for _, fact := range some {
			if fact.Entry.Host == host.Host() && fact.Entry.Name == "docs__search" {
				facts++
			}
		}
		return nil
	})
	own, have := int64(0), int64(0)
	rapid.Check(t, func(rt *rapid.T) {
		from := rapid.IntRange(0, len(all)-1).Draw(rt, "from")
		to := min(from+rapid.IntRange(1, 5).Draw(rt, "rows"), len(all))
		got, err := station.Import(t.Context(), host.Host(), all[from:to])
		if int64(from) <= have {
			must(rt, err)
			have = max(have, int64(to))
		} else if !errors.Is(err, ErrGap) {
			rt.Fatalf("rows after a gap gave %v", err)
		}
		if got != have {
			rt.Fatalf("it has %d, want %d", got, have)
		}
		succeed(t, station, call(policy.Allow))
		own++
	})
	deliver(t, host, station)
	if theirs, both := sumOf(t, station, Scope{Host: host.Host()}), sumOf(t, station, Scope{}); theirs.Calls != 30 || both.Calls != 30+own || facts != 60 {
		t.Errorf("%d calls of the host, %d in all, %d facts", theirs.Calls, both.Calls, facts)
	}
	page, err := station.Query(t.Context(), Filter{Host: host.Host(), Result: Success})
	if must(t, err); len(page.Entries) != 30 {
		t.Errorf("%d of the host's calls succeeded", len(page.Entries))
	}
	// Another process finds this host's head behind the imported rows.
	later := open(t, dir)
	if entry := succeed(t, later, call(policy.Allow)); entry.Seq != 2*own+1 {
		t.Errorf("the next row is %d, want %d", entry.Seq, 2*own+1)
	}
	intact(t, later)
}

func TestImportedRowsAreIndexedAfterACrash(t *testing.T) {
	host, dir := open(t, t.TempDir()), t.TempDir()
	station := open(t, dir)
	succeed(t, station, call(policy.Allow))
	must(t, station.Close()) // it now indexes nothing
	succeed(t, host, call(policy.Allow))
	deliver(t, host, station)
	station = open(t, dir)
	if sum := sumOf(t, station, Scope{Host: host.Host()}); sum.Calls != 1 || sum.Duration.Value != 10 {
		t.Errorf("sum %+v", sum)
	}
	intact(t, station)
}

func TestBadRowsAreRefusedWhole(t *testing.T) {
	const good = `{"area":"agent","kind":"call","name":"ls","preview":""}`
	changed := chained("h", Row{Body: good}, Row{Body: good})
	changed[1].Body = strings.Replace(good, "ls", "rm", 1)
	for name, rows := range map[string][]Row{
		"a changed row":          changed,
		"another host's":         chained("other", Row{Body: good}),
		"not JSON":               chained("h", Row{Body: good}, Row{Body: "{"}),
		"an unknown kind":        chained("h", Row{Body: `{"kind":"everlasting"}`}),
		"an unknown outcome":     chained("h", Row{Body: good}, Row{Action: 1, Body: `{"outcome":"splendid"}`}),
		"an outcome of a change": chained("h", Row{Body: `{"kind":"change"}`}, Row{Action: 1, Body: `{"outcome":"success"}`}),
		"its own outcome":        chained("h", Row{Action: 1, Body: `{}`}),
		"too long":               chained("h", Row{Body: `{"kind":"call","name":"` + strings.Repeat("x", maxBody) + `"}`}),
		"too many":               chained("h", slices.Repeat([]Row{{Body: good}}, MaxImport+1)...),
		"a run that goes back":   {{Seq: 1, Through: -1, Chain: make([]byte, 32)}},
	} {
		t.Run(name, func(t *testing.T) {
			j := open(t, t.TempDir())
			have, err := j.Import(t.Context(), "h", rows)
			if last, _ := j.store.Read.LastRowID(t.Context()); err == nil || fault.Is(err, fault.Internal) || have != 0 || last != 0 {
				t.Errorf("error %v, at %d, with %d rows", err, have, last)
			}
		})
	}
	j := open(t, t.TempDir())
	if _, err := j.Import(t.Context(), j.Host(), chained(j.Host(), Row{Body: good})); !fault.Is(err, fault.Invalid) {
		t.Errorf("rows in this host's name gave %v", err)
	}
	_, err := j.Import(t.Context(), "h", chained("h", Row{Body: good}))
	must(t, err)
	if _, err := j.Import(t.Context(), "h", chained("h", Row{Body: good, Time: 1})); !errors.Is(err, ErrBroken) {
		t.Errorf("another history gave %v", err)
	}
}

func TestAHostCannotHarmOthers(t *testing.T) {
	j := open(t, t.TempDir())
	event := call(policy.Allow)
	event.Key = "shared"
	own := succeed(t, j, event)
	longer := strings.Repeat("x", 2*maxLabel)
	body := `{"kind":"call","decision":"allow","key":"shared","task":"` + longer + `","reservation":{"id":"r","holds":[{"budget":"b","unit":"calls","amount":9}]}}`
	_, err := j.Import(t.Context(), "h", chained("h",
		Row{Time: time.Now().AddDate(70, 0, 0).UnixMicro(), Body: body}, Row{Time: -5, Body: body},
		Row{Action: 1, Body: `{"outcome":"success","duration_us":-10,"cost_micros":9223372036854775807}`}))
	must(t, err)

	page, err := j.Query(t.Context(), Filter{Key: "shared"})
	if must(t, err); len(page.Entries) != 1 || page.Entries[0].ID != own.ID {
		t.Errorf("the key finds %+v", page.Entries)
	}
	page, err = j.Query(t.Context(), Filter{Host: "h"})
	must(t, err)
	for _, e := range page.Entries {
		if time.Since(e.Time).Abs() > time.Hour || len(e.Reservation.Holds) > 0 || len(e.Task) > maxLabel {
			t.Errorf("an entry at %v holds %+v", e.Time, e.Reservation)
		}
	}
	if sum := sumOf(t, j, Scope{}); sum.Duration.Value != 10 || sum.Cost.Value != amount.Max || sum.Unknown() != 1 {
		t.Errorf("sum %+v", sum)
	}
	// What has just arrived is young, whatever it says.
	must(t, j.Expire(t.Context(), keeping(24*time.Hour)))
	if check := intact(t, j); check.Hosts[0].Expired+check.Hosts[1].Expired != 0 {
		t.Errorf("check %+v", check)
	}
}

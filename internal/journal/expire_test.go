package journal

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/store"
)

const day = 24 * time.Hour

func keeping(detail time.Duration) Retention {
	return Retention{Detail: time.Now().Add(-detail), Days: time.Now().AddDate(-10, 0, 0), Bytes: math.MaxInt64}
}

// past returns n events of all sorts, spread over that many days up to now.
func past(n int, days float64) []Entry {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	entries := make([]Entry, n)
	for i := range entries {
		e := &entries[i]
		e.Time = now().Add(-time.Duration(float64(n-i) / float64(n) * days * float64(day))).Truncate(time.Microsecond)
		e.Event = call(policy.Allow)
		e.Project, e.Task, e.Provider = pick("p", "pq", ""), pick("t1", "t2", ""), capability.Provider(pick("claude", "codex"))
		e.Key = fmt.Sprint("key ", i)
		if random.IntN(2) == 0 {
			e.Uses = []Identity{{Kind: capability.Shell, Name: pick("git", "git push")}, {Kind: capability.Shell, Name: "ls"}}
		}
		switch random.IntN(12) {
		case 0:
			e.Kind = KindChange
		case 1:
			e.Kind = KindAnswer
		case 2:
			e.Kind, e.Decision = KindAsk, policy.Ask
		case 3:
			e.Decision = policy.Deny
		case 4:
			e.Route, e.Outcome = RouteTask, Outcome{Result: Success, Tokens: Tokens{Input: 100, Output: 10}, CostMicros: 5000}
		case 5: // nothing reports its end
		default:
			e.Outcome = Outcome{Result: Result(pick("success", "success", "error", "failed")), Micros: random.Int64N(100), PeakMemory: random.Int64N(1000)}
		}
	}
	return entries
}

// everyTotal breaks the totals down in every way.
func everyTotal(t *testing.T, j *Journal) map[string]Tally {
	t.Helper()
	all := map[string]Tally{}
	for _, work := range Works {
		months, err := j.Series(t.Context(), Slice{Work: work})
		must(t, err)
		for _, month := range append(months, Point{}) {
			for _, by := range Dimensions {
				groups, _, err := j.Groups(t.Context(), Slice{Work: work, Period: month.Period}, by, 0, 0)
				must(t, err)
				for _, g := range groups {
					all[fmt.Sprint(work, month.Period, by, g.Scope)] = g.Tally
				}
			}
		}
	}
	return all
}

func countOf(t *testing.T, j *Journal, f Filter) (n int) {
	t.Helper()
	for more := true; more; more = f.Before != 0 {
		page, err := j.Query(t.Context(), f)
		must(t, err)
		n, f.Before = n+len(page.Entries), page.Next
	}
	return n
}

func TestExpiryKeepsTotalsAndWhatPeopleDid(t *testing.T) {
	j := open(t, t.TempDir())
	entries := past(1200, 200)
	must(t, j.Backfill(t.Context(), entries))
	before, mark := everyTotal(t, j), intact(t, j).Hosts[0].Mark

	keep := keeping(90 * day)
	keep.Days = time.Now().Add(-60 * day)
	must(t, j.Expire(t.Context(), keep))
	want := 0
	for _, e := range entries {
		if e.Kind == KindChange || e.Kind == KindAnswer || !e.Time.Before(keep.Detail) {
			want++
		}
	}
	if got := countOf(t, j, Filter{}); got != want || want > len(entries)*6/10 {
		t.Errorf("%d events are left, want %d", got, want)
	}
	if after := everyTotal(t, j); len(before) < 100 || !reflect.DeepEqual(before, after) {
		t.Errorf("%d totals before and %d after are not the same", len(before), len(after))
	}
	for month, folded := range map[Period]bool{MonthOf(entries[0].Time): true, MonthOf(keep.Days): false} {
		if days, err := j.Series(t.Context(), Slice{Work: Calls, Period: month}); err != nil || (len(days) == 0) != folded {
			t.Errorf("%s has %d days: %v", month, len(days), err)
		}
	}
	if check := intact(t, j, mark); check.Hosts[0].Expired < 500 {
		t.Errorf("check %+v", check)
	}

	// A host with such a journal can still join.
	station := open(t, t.TempDir())
	deliver(t, j, station)
	if got, theirs := countOf(t, station, Filter{}), intact(t, station, mark).Hosts[0].Mark; got != want || theirs != mark {
		t.Errorf("the station has %d events, and the mark %s for %s", got, theirs, mark)
	}
	succeed(t, station, call(policy.Allow))
	must(t, station.Expire(t.Context(), keeping(-time.Minute)))
	succeed(t, j, call(policy.Allow))
	deliver(t, j, station)
	if calls := countOf(t, station, Filter{Kind: KindCall}); calls != 1 {
		t.Errorf("the station has %d calls", calls)
	}
	intact(t, station, mark)
}

func TestHeldRowsStayUntilTheyAreLetGo(t *testing.T) {
	j := open(t, t.TempDir())
	entries := make([]Entry, 600)
	for i := range entries {
		entries[i] = Entry{Time: now().Add(-100 * day), Event: call(policy.Allow), Outcome: Outcome{Result: Success}}
	}
	must(t, j.Backfill(t.Context(), entries))
	held := Held{Events: []int64{entries[127].ID}, From: entries[500].Seq}
	j.Hold(func(context.Context) (Held, error) { return held, nil })
	must(t, j.Expire(t.Context(), keeping(day)))
	if entry, err := j.Get(t.Context(), entries[127].ID); err != nil || entry.Result != Success || countOf(t, j, Filter{Result: Success}) != 101 {
		t.Errorf("the held call reads %q: %v", entry.Result, err)
	}
	intact(t, j)

	held = Held{}
	must(t, j.Expire(t.Context(), keeping(day)))
	gap, found, err := gapAt(t.Context(), j.store.Read, j.Host(), 1)
	if must(t, err); !found || gap.LastSeq != 1199 || countOf(t, j, Filter{}) != 0 {
		t.Errorf("the expired rows are %d to %d", gap.FirstSeq, gap.LastSeq)
	}
	j.Finish(&entries[0], Outcome{Result: Error}) // long after its row has gone
	if entry := succeed(t, j, call(policy.Allow)); entry.Seq <= 1200 || countOf(t, j, Filter{Result: Error}) != 0 {
		t.Errorf("the next row is %d", entry.Seq)
	}
	intact(t, j)
}

func TestARowFromTheFutureHoldsNothingUp(t *testing.T) {
	j := open(t, t.TempDir())
	must(t, j.Backfill(t.Context(), []Entry{
		{Time: now().Add(900 * day), Event: call(policy.Deny)}, {Time: now().Add(-9 * day), Event: call(policy.Deny)}, {Time: now(), Event: call(policy.Deny)},
	}))
	must(t, j.Expire(t.Context(), keeping(day)))
	if left := countOf(t, j, Filter{}); left != 2 {
		t.Errorf("%d events are left", left)
	}
}

func TestAFullJournalLosesItsOldestCallsWhileOthersGoOn(t *testing.T) {
	j := open(t, t.TempDir())
	entries := past(5000, 1)
	must(t, j.Backfill(t.Context(), entries))
	full, err := j.Storage(t.Context())
	must(t, err)
	calls, keep := sumOf(t, j, Scope{}).Calls, keeping(90*day)
	keep.Bytes = full.Bytes * 6 / 10

	var live sync.WaitGroup
	live.Go(func() {
		for range 50 {
			succeed(t, j, call(policy.Allow))
		}
	})
	live.Go(func() { intact(t, j) })
	must(t, j.Expire(t.Context(), keep))
	live.Wait()
	must(t, j.Expire(t.Context(), keep))

	left, err := j.Storage(t.Context())
	if must(t, err); left.Bytes > keep.Bytes || left.Bytes < keep.Bytes*9/10 || left.Early.IsZero() {
		t.Errorf("%+v is left under a limit of %d", left, keep.Bytes)
	}
	if notices, now := countOf(t, j, Filter{Name: "Journal full"}), sumOf(t, j, Scope{}).Calls; notices != 1 || now != calls+50 {
		t.Errorf("%d notices; %d calls, want %d", notices, now, calls+50)
	}
	if countOf(t, j, Filter{Key: entries[4000].Key}) != 1 {
		t.Error("a recent call has gone")
	}
	intact(t, j)
}

func TestAClockThatLeapsAheadCountsOnlyAfterAWeek(t *testing.T) {
	j, start := open(t, t.TempDir()), now()
	for _, step := range []struct{ clock, believed int }{
		{0, 0}, {6, 6}, // an ordinary pause
		{400, 6}, {403, 6}, {8, 8}, // a wrong clock that is put right
		{900, 8}, {100, 8}, {106, 8}, {107, 107}, {108, 108}, // a computer that was off for months
		{50, 50},
		{60, 50}, {900, 67}, {901, 67}, {68, 68}, // a wrong clock after a holiday
		{100, 68}, {130, 107}, {160, 137}, // a computer that is used once a month
	} {
		got, err := j.Believed(t.Context(), start.Add(time.Duration(step.clock)*day))
		if must(t, err); got.Sub(start) != time.Duration(step.believed)*day {
			t.Fatalf("on day %d, it goes by day %d, want %d", step.clock, got.Sub(start)/day, step.believed)
		}
	}
}

func TestExpiredTextIsNotLeftInTheFile(t *testing.T) {
	dir := t.TempDir()
	const text = "a customer's address"
	t.Run("until it is closed", func(t *testing.T) {
		j, entries := open(t, dir), past(300, 10)
		for i := range entries {
			if e := &entries[i]; e.expires() && time.Since(e.Time) > 2*day {
				e.Preview = strings.Repeat(text, i%200)
			}
		}
		must(t, j.Backfill(t.Context(), entries))
		must(t, j.Expire(t.Context(), keeping(day)))
	})
	file, err := os.ReadFile(filepath.Join(dir, store.File))
	if must(t, err); bytes.Contains(file, []byte(text)) || !bytes.Contains(file, []byte("key 299")) {
		t.Error("the file has the expired text, or lacks the rest")
	}
}

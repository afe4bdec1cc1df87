package journal

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

func TestAFloodingHostLosesOnlyItsOwnCalls(t *testing.T) {
	j, quiet := open(t, t.TempDir()), open(t, t.TempDir())
	for range 20 {
		succeed(t, j, call(policy.Allow))
		succeed(t, quiet, call(policy.Allow))
	}
	deliver(t, quiet, j)
	flood := chained("flood", slices.Repeat([]Row{{Time: now().UnixMicro(), Body: `{"area":"agent","kind":"call","name":"ls","preview":""}`}}, 3*sparedRows)...)
	for rows := range slices.Chunk(flood, MaxImport) {
		_, err := j.Import(t.Context(), "flood", rows)
		must(t, err)
	}
	must(t, j.Flush(t.Context()))
	before, err := j.Storage(t.Context())
	must(t, err)
	keep := keeping(day)
	for _, part := range []int64{80, 60} { // the second goes by the shares that the first has left
		keep.Bytes = before.Bytes * part / 100
		must(t, j.Expire(t.Context(), keep))
		if after, err := j.Storage(t.Context()); err != nil || after.Bytes > keep.Bytes || after.Bytes < keep.Bytes*9/10 {
			t.Errorf("%d bytes are left under a limit of %d: %v", after.Bytes, keep.Bytes, err)
		}
	}
	for _, host := range []string{j.Host(), quiet.Host()} {
		if calls := countOf(t, j, Filter{Host: host, Result: Success}); calls != 20 {
			t.Errorf("another host has %d calls left", calls)
		}
	}
	intact(t, j)
}

func TestAHostsLastingRowsAreBounded(t *testing.T) {
	j := open(t, t.TempDir())
	const change = `{"kind":"change"}`
	must(t, j.store.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.AddToShare(t.Context(), db.AddToShareParams{Host: "h", Lasting: maxLasting - sizeOf(change)})
		return err
	}))
	rows := chained("h", Row{Body: change}, Row{Body: `{"kind":"call"}`}, Row{Body: change})
	_, err := j.Import(t.Context(), "h", rows[:2])
	must(t, err)
	if have, err := j.Import(t.Context(), "h", rows[2:]); !errors.Is(err, errLasting) || have != 2 {
		t.Errorf("a row past the limit gave %v, at %d", err, have)
	}
	_, err = j.Import(t.Context(), "other", chained("other", Row{Body: change}))
	must(t, err)
	succeed(t, j, call(policy.Allow))
	intact(t, j)
}

func TestCutsLeaveEachHostAnEqualShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shares, room := map[string]int64{}, rapid.Int64Range(0, 3000).Draw(t, "room")
		for i, size := range rapid.SliceOfN(rapid.Int64Range(0, 1000), 1, 6).Draw(t, "sizes") {
			shares[strconv.Itoa(i)] = size
		}
		cuts, hosts, left := aboveLevel(shares, room), int64(len(shares)), int64(0)
		for host, size := range shares {
			if left += size - cuts[host]; size-cuts[host] < min(size, room/hosts) {
				t.Fatalf("%v are cut by %v", shares, cuts)
			}
		}
		if left > room || len(cuts) > 0 && left <= room-hosts {
			t.Fatalf("%d are left of %v", left, shares)
		}
	})
}

func TestAHostsTotalsGrowOnlySoFarInADay(t *testing.T) {
	j, today := open(t, t.TempDir()), DayOf(now())
	past := make([]row, maxVariety-2) // each call has a cell of its own besides those of its uses
	for i := range past {
		past[i].entry = &Entry{Event: Event{Kind: KindCall, Caller: Caller{Task: strconv.Itoa(i)}}}
	}
	must(t, j.variety.admit(today, "h", past))
	using := func(name string) Row {
		return Row{Body: `{"kind":"call","uses":[{"kind":"shell","name":"` + name + `"}]}`}
	}
	rows := chained("h", using("ls"), using("ls"), using("new"))
	for i, want := range []error{nil, nil, errVariety} {
		if _, err := j.Import(t.Context(), "h", rows[i:i+1]); !errors.Is(err, want) && DayOf(now()) == today {
			t.Errorf("row %d gave %v", i+1, err)
		}
	}
	_, err := j.Import(t.Context(), "other", chained("other", using("new")))
	must(t, err)
	j.variety.day = today.Plus(-1)
	if have, err := j.Import(t.Context(), "h", rows[2:]); err != nil || have != 3 {
		t.Errorf("the next day gave %v, at %d", err, have)
	}
}

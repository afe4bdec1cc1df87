package journal

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"

	"interlock/store/db"
)

// audit compares the index and the totals with the rows that they are derived from. It keeps
// sums in which each count has a random weight, so its memory follows the number of days alone.
type audit struct {
	seed         maphash.Seed
	weights      [tallyNumbers]uint64 // zero for the highest values, which do not add up
	terms        uint64               // of the rows, less that of the index
	rows, stored map[sheet]*digest
}

// sheet is one period of one cube.
type sheet struct {
	cube   int64
	period Period
}

type digest struct {
	weighed uint64
	sum     Tally
}

func newAudit() *audit {
	a := &audit{seed: maphash.MakeSeed(), rows: map[sheet]*digest{}, stored: map[sheet]*digest{}}
	for i := peaks; i < tallyNumbers; i++ {
		a.weights[i] = maphash.Comparable(a.seed, i) | 1
	}
	return a
}

// expect takes in some indexed rows.
func (a *audit) expect(rows []row) {
	bits, sums := words{}, sums{}
	var terms []term
	for _, r := range rows {
		terms = r.terms(terms[:0])
		bits.set(r.entry.ID, terms)
		sums.add(r)
	}
	for at, word := range bits {
		a.terms += a.weighTerm(at.String(), at.block, word)
	}
	for at, tally := range sums {
		for place := range at.places {
			a.weighTally(a.rows, place, tally)
		}
	}
}

// weighTerm leaves out the terms of outcomes, of which several can set one bit.
func (a *audit) weighTerm(name string, block, word int64) uint64 {
	if strings.HasPrefix(name, "outcome:") || name == settled.String() {
		return 0
	}
	return (maphash.Comparable(a.seed, termBlock{term{value: name}, block}) | 1) * uint64(word)
}

func (a *audit) weighTally(into map[sheet]*digest, at db.TallyParams, tally *Tally) {
	d := digestOf(into, sheet{at.Cube, Period(at.Period)})
	d.sum.Add(tally)
	cell := maphash.String(a.seed, at.Cell) | 1
	for i, n := range tally.numbers() {
		d.weighed += cell * a.weights[i] * uint64(*n)
	}
}

func digestOf(digests map[sheet]*digest, at sheet) *digest {
	if digests[at] == nil {
		digests[at] = &digest{}
	}
	return digests[at]
}

func (a *audit) compare(ctx context.Context, q *db.Queries, progress db.JournalProgress, problem func(string, ...any)) error {
	if err := a.load(ctx, q); err != nil {
		return err
	}
	if a.terms != 0 {
		problem("The index does not agree with the rows, so Events may hide some.")
	}
	parts := map[sheet]uint64{} // of a month its days, and of all time its months
	for at, d := range a.stored {
		if at.period.IsDay() {
			parts[sheet{at.cube, at.period.Month()}] += d.weighed
		} else if at.period != AllTime {
			parts[sheet{at.cube, AllTime}] += d.weighed
		}
	}
	wrong := map[Period]bool{}
	for _, at := range slices.Concat(slices.Collect(maps.Keys(a.rows)), slices.Collect(maps.Keys(a.stored)), slices.Collect(maps.Keys(parts))) {
		rows, stored := digestOf(a.rows, at), digestOf(a.stored, at)
		folded := at.period != AllTime && string(at.period) < progress.Folded
		whole := progress.Expired == 0 || at.period.Start().After(optionalTime(progress.Expired)) // it still has all its rows
		switch {
		case folded && at.period.IsDay(), stored.saturated() && (!whole || rows.saturated()):
		case whole && rows.weighed != stored.weighed, !stored.covers(rows), !folded && !at.period.IsDay() && parts[at] != stored.weighed:
			wrong[at.period] = true
		}
	}
	for _, period := range slices.Sorted(maps.Keys(wrong)) {
		problem("The totals of %s do not agree with the rows.", cmp.Or(period, "all time"))
	}
	return nil
}

func (a *audit) load(ctx context.Context, q *db.Queries) error {
	for after := (db.TermsAfterParams{Block: -1, Most: catchUpRows}); ; {
		terms, err := q.TermsAfter(ctx, after)
		if err != nil {
			return err
		}
		for _, t := range terms {
			a.terms -= a.weighTerm(t.Term, t.Block, t.Bits)
			after.Term, after.Block = t.Term, t.Block
		}
		if len(terms) < catchUpRows {
			break
		}
	}
	for after := (db.TalliesAfterParams{Cube: -1, Most: catchUpRows}); ; {
		totals, err := q.TalliesAfter(ctx, after)
		for _, t := range totals {
			var tally Tally
			tally.addStored(t.Tally)
			a.weighTally(a.stored, db.TallyParams{Cube: t.Cube, Period: t.Period, Cell: t.Cell}, &tally)
			after.Cube, after.Period, after.Cell = t.Cube, t.Period, t.Cell
		}
		if len(totals) < catchUpRows {
			return err
		}
	}
}

// covers reports whether each of the digest's numbers is at least the other's.
func (d *digest) covers(other *digest) bool {
	own := d.sum.numbers()
	for i, n := range other.sum.numbers() {
		if *own[i] < *n {
			return false
		}
	}
	return true
}

// saturated reports whether a sum has stopped at the largest number, and so no longer adds up.
func (d *digest) saturated() bool {
	numbers := d.sum.numbers()
	return slices.ContainsFunc(numbers[:], func(n *int64) bool { return *n == math.MaxInt64 })
}

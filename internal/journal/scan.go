package journal

import (
	"context"
	"slices"
	"strings"
	"sync"

	"interlock/store/db"
)

// A long range is read in pieces of scanCells, up to scanAhead of them at once.
const scanCells, scanAhead = 2048, 2

// visitor takes a cell and its tally as it is stored. The cell is good only until it returns.
type visitor func(at *cell, stored string)

// span is the cells of one cube and period that have the values of within. An empty
// value selects all, except in the first exact fields of the key.
type span struct {
	cube   int
	period Period
	within cell
	exact  int
}

// scan visits each tally of the period that has the values of within. The cells have at least the wanted fields.
func (j *Journal) scan(ctx context.Context, period Period, within cell, wanted []int, visit visitor) error {
	spans, err := j.spans(ctx, period, within, wanted)
	if err != nil {
		return err
	}
	return j.scanSpans(ctx, spans, visit)
}

// spans says where the cells of a scan lie.
func (j *Journal) spans(ctx context.Context, period Period, within cell, wanted []int) (spans []span, err error) {
	needed := slices.Clone(wanted)
	for field, value := range within {
		if within[field] = keyed(value); value != "" {
			needed = append(needed, field)
		}
	}
	number := slices.IndexFunc(cubes, func(c cube) bool {
		return !slices.ContainsFunc(needed, func(field int) bool { return !c.has(field) })
	})
	if number != usesOfTasks || within[byTask] != "" {
		return []span{{number, period, within, 0}}, nil
	}
	// Each identity's Tasks lie together, so its whole key is worth looking up first.
	identity := cubes[tasksOfUses][:4]
	named := cell{byWork: within[byWork], byKind: within[byKind], byName: within[byName], byDigest: within[byDigest]}
	err = j.scan(ctx, period, named, identity, func(at *cell, _ string) {
		for _, field := range identity {
			within[field] = at[field]
		}
		spans = append(spans, span{tasksOfUses, period, within, len(identity)})
	})
	return spans, err
}

// fixes reports whether all the span's cells have one value in the key's field at that place.
func (s *span) fixes(place int) bool { return place < s.exact || s.within[cubes[s.cube][place]] != "" }

// gathers reports whether cells that are alike in those fields come one after another.
func (s *span) gathers(fields cube) bool {
	mixed := false
	for place, field := range cubes[s.cube] {
		switch {
		case s.fixes(place):
		case !fields.has(field):
			mixed = true
		case mixed:
			return false
		}
	}
	return true
}

func (j *Journal) scanSpans(ctx context.Context, spans []span, visit visitor) (err error) {
	for i := 0; i < len(spans) && err == nil; i++ {
		err = j.scanSpan(ctx, &spans[i], visit)
	}
	return err
}

func (j *Journal) scanSpan(ctx context.Context, s *span, visit visitor) error {
	// The values at the start of the key give a range. The longest of the rest spares reading most of it.
	c, prefix, holding := cubes[s.cube], "", ""
	var others []int
	leading := true
	for place, field := range c {
		if leading = leading && s.fixes(place); leading {
			prefix += s.within[field] + separator
		} else if s.fixes(place) {
			if others = append(others, field); len(s.within[field]) > len(holding) {
				holding = s.within[field]
			}
		}
	}
	var at cell
	return j.readTallies(ctx, db.TalliesParams{
		Cube: int64(s.cube), Period: string(s.period), FirstCell: prefix, PastCell: strings.TrimSuffix(prefix, separator) + " ", Holding: holding,
	}, func(text string) {
		for text != "" {
			var stored string
			stored, text, _ = strings.Cut(c.cut(text, &at), ",")
			if !slices.ContainsFunc(others, func(field int) bool { return s.within[field] != at[field] }) {
				visit(&at, stored)
			}
		}
	})
}

// readTallies hands over a range piece by piece, in order. It reads a few pieces ahead, side by side.
func (j *Journal) readTallies(ctx context.Context, rest db.TalliesParams, take func(text string)) error {
	var reading []func() (string, error)
	for more := true; more; {
		next, err := j.store.Read.CellAt(ctx, db.CellAtParams{
			Cube: rest.Cube, Period: rest.Period, FirstCell: rest.FirstCell, PastCell: rest.PastCell, Place: scanCells,
		})
		if unlessAbsent(err) != nil {
			return err
		}
		piece := rest
		if more = err == nil; more {
			piece.PastCell, rest.FirstCell = next, next
		}
		read := sync.OnceValues(func() (string, error) { return j.store.Read.Tallies(ctx, piece) })
		if more {
			go func() { _, _ = read() }() // its answer is kept for the loop below
		}
		for reading = append(reading, read); len(reading) > scanAhead || !more && len(reading) > 0; reading = reading[1:] {
			text, err := reading[0]()
			if err != nil {
				return err
			}
			take(text)
		}
	}
	return nil
}

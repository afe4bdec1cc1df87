package journal

import (
	"context"
	"slices"
	"strings"
	"sync"

	"interlock/store/db"
)

// scanCells is how many cells one query returns at most.
const scanCells = 1024

// visitor takes a cell and its tally as it is stored. The cell is good only until it returns.
type visitor func(at *cell, stored string)

// scan visits each tally of the period that has the values of within. The cells have at least the wanted fields.
func (j *Journal) scan(ctx context.Context, period Period, within cell, wanted []int, visit visitor) error {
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
		return j.scanCube(ctx, number, period, within, 0, visit)
	}
	// Each identity's Tasks lie together, so its whole key is worth looking up first.
	identity := cubes[tasksOfUses][:4]
	var found []cell
	named := cell{byWork: within[byWork], byKind: within[byKind], byName: within[byName], byDigest: within[byDigest]}
	err := j.scan(ctx, period, named, identity, func(at *cell, _ string) { found = append(found, *at) })
	for i := 0; i < len(found) && err == nil; i++ {
		for _, field := range identity {
			within[field] = found[i][field]
		}
		err = j.scanCube(ctx, tasksOfUses, period, within, len(identity), visit)
	}
	return err
}

// scanCube is scan in one cube. An empty value selects all, except in the first exact fields of the key.
func (j *Journal) scanCube(ctx context.Context, number int, period Period, within cell, exact int, visit visitor) error {
	// The values at the start of the key give a range. The longest of the rest spares reading most of it.
	c, prefix, holding := cubes[number], "", ""
	var others []int
	leading := true
	for i, field := range c {
		if leading = leading && (i < exact || within[field] != ""); leading {
			prefix += within[field] + separator
		} else if within[field] != "" {
			if others = append(others, field); len(within[field]) > len(holding) {
				holding = within[field]
			}
		}
	}
	var at cell
	return j.readTallies(ctx, db.TalliesParams{
		Cube: int64(number), Period: string(period), FirstCell: prefix, PastCell: strings.TrimSuffix(prefix, separator) + " ", Holding: holding + separator,
	}, func(text string) {
		for stored := ""; text != ""; {
			stored, text, _ = strings.Cut(c.cut(text, &at), ",")
			if !slices.ContainsFunc(others, func(field int) bool { return within[field] != at[field] }) {
				visit(&at, stored)
			}
		}
	})
}

// readTallies hands over a range piece by piece, and reads the next piece meanwhile.
func (j *Journal) readTallies(ctx context.Context, rest db.TalliesParams, take func(text string)) error {
	rest.Most = scanCells
	piece, err := j.store.Read.Tallies(ctx, rest)
	for err == nil && piece.Cells == scanCells {
		text := piece.Joined
		rest.FirstCell = piece.LastCell + separator // the next key at the earliest
		var reading sync.WaitGroup
		reading.Go(func() { piece, err = j.store.Read.Tallies(ctx, rest) })
		take(text)
		reading.Wait()
	}
	take(piece.Joined)
	return err
}

package journal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/store"
	"interlock/store/db"
)

// The fields by which totals are kept apart.
const (
	byWork = iota
	byKind
	byName
	byDigest
	byProject
	byTask
	byHost
	byProvider
	fields
)

// cell has a value for each field.
type cell [fields]string

// A cube keeps a tally for each combination of some fields, in each period. A question is
// put to the smallest cube that can answer it, so its cost follows the size of the
// answer rather than the number of calls. Its key has the fields in this order.
type cube []int

// cubes is in rising order of size. A cube's place here is its number in the database.
var cubes = []cube{
	{byWork},
	{byWork, byProject, byProvider, byHost},
	{byWork, byTask, byProject, byProvider, byHost},
	{byWork, byKind, byName, byDigest},
	{byWork, byKind, byDigest, byName, byProject, byProvider, byHost},
	usesOfTasks: {byWork, byTask, byKind, byName, byDigest, byProject, byProvider, byHost},
	tasksOfUses: {byWork, byKind, byName, byDigest, byTask, byProject, byProvider, byHost},
}

// The two largest cubes have the same cells, each in the order that one sort of question reads.
const usesOfTasks, tasksOfUses = 5, 6

func (c cube) has(field int) bool { return slices.Contains(c, field) }

// takes reports whether the cube counts the cell. One line can use several capabilities,
// so actions are counted in some cubes, and uses in the others.
func (c cube) takes(at *cell) bool {
	return c.has(byKind) == (at[byKind] != "") && (at[byTask] != "" || !c.has(byTask))
}

// separator ends each value in a key.
const separator = "\x1f"

// keyed is a value as a key holds it.
func keyed(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, separator, "\uFFFD"), "\x00", "\uFFFD")
}

func (c cube) key(at *cell) string {
	key := make([]byte, 0, 256)
	for _, field := range c {
		key = append(append(key, keyed(at[field])...), separator...)
	}
	return string(key)
}

// cut reads the key at the start of the text into at, and returns what follows it.
func (c cube) cut(text string, at *cell) string {
	for _, field := range c {
		at[field], text, _ = strings.Cut(text, separator)
	}
	return text
}

type dayCell struct {
	day Period
	cell
}

// sums collects what some rows add to the totals.
type sums map[dayCell]*Tally

func (s sums) add(r row) {
	e, tally := r.entry, r.tally(false)
	if tally == (Tally{}) {
		return
	}
	work := e.Route.work()
	at := dayCell{DayOf(e.Time), Scope{Project: e.Project, Task: e.Task, Host: e.Host, Provider: e.Provider}.cell(work)}
	addTo(s, at, &tally)
	if work != Calls {
		return // what was selected for a run is not used by it
	}
	for _, used := range e.Uses {
		if at.cell[byKind], at.cell[byName], at.cell[byDigest] = string(used.Kind), used.Name, string(used.Digest); used.Kind != "" {
			tally = r.tally(len(e.Uses) > 1 || used.Kind == capability.Skill)
			addTo(s, at, &tally)
		}
	}
}

func addTo[Key comparable](into map[Key]*Tally, key Key, tally *Tally) {
	if into[key] == nil {
		into[key] = &Tally{}
	}
	into[key].Add(tally)
}

// tallies are sums as the cubes keep them.
type tallies map[db.TallyParams]*Tally

// places yields each place at which the cubes keep the cell.
func (at *dayCell) places(yield func(db.TallyParams) bool) {
	for number, c := range cubes {
		if !c.takes(&at.cell) {
			continue
		}
		key := c.key(&at.cell)
		for _, period := range [...]Period{at.day, at.day.Month(), AllTime} {
			if !yield(db.TallyParams{Cube: int64(number), Period: string(period), Cell: key}) {
				return
			}
		}
	}
}

func (s sums) spread() tallies {
	spread := tallies{}
	for at, tally := range s {
		for place := range at.places {
			addTo(spread, place, tally)
		}
	}
	return spread
}

// save goes in the table's order, so that it visits each page once.
func (t tallies) save(ctx context.Context, tx *store.Tx) error {
	for _, at := range slices.SortedFunc(maps.Keys(t), func(a, b db.TallyParams) int {
		return cmp.Or(cmp.Compare(a.Cube, b.Cube), strings.Compare(a.Period, b.Period), strings.Compare(a.Cell, b.Cell))
	}) {
		stored, err := tx.Tally(ctx, at)
		if unlessAbsent(err) != nil {
			return err
		}
		sum := *t[at]
		sum.addStored(stored)
		if err := tx.PutTally(ctx, db.PutTallyParams{Cube: at.Cube, Period: at.Period, Cell: at.Cell, Tally: sum.encode()}); err != nil {
			return err
		}
	}
	return nil
}

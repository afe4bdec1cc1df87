package journal

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

const (
	// blockSize is how many consecutive rows share one word of a term's bits.
	// A busy agent's calls are alike, so indexing costs far less than a row each.
	blockSize = 64
	// catchUpRows bounds one write of the index, and so the wait of a live call.
	catchUpRows = 1024
	// catchUpCells does so for rows that are unlike each other: a cell is up to nine tallies.
	catchUpCells = 48
)

// A term is one value of one thing that events can be filtered by.
type term struct{ field, value string }

func (t term) String() string { return t.field + ":" + t.value }

var (
	// everyEvent is the term that all events have.
	everyEvent = term{field: "event"}
	// settled is the term of the calls whose outcome is known.
	settled = term{field: "settled"}
)

// terms returns what the row makes its event found by. Filter.terms is its counterpart.
func (r row) terms(into []term) []term {
	if r.outcome != nil {
		if r.outcome.Result != Unknown {
			into = append(into, settled)
		}
		return append(into, term{"outcome", string(r.outcome.Result)})
	}
	e := r.entry
	into = append(into, everyEvent)
	for _, t := range [...]term{
		{"host", e.Host}, {"area", string(e.Area)}, {"kind", string(e.Kind)}, {"name", e.Name},
		{"route", string(e.Route)}, {"provider", string(e.Provider)}, {"project", e.Project}, {"task", e.Task},
		{"category", string(e.Category)}, {"decision", string(e.Decision)}, {"key", e.Key},
		{"execution", e.Execution}, {"message", e.Message}, {"session", e.Session}, {"outcome", string(e.impliedResult())},
	} {
		if t.value != "" {
			into = append(into, t)
		}
	}
	for _, used := range e.Uses {
		into = append(into, term{"uses", used.Name})
		if used.Digest != "" {
			into = append(into, term{"digest", string(used.Digest)})
		}
	}
	return into
}

// impliedResult is what an event reads while it has no outcome row.
func (e *Event) impliedResult() Result {
	switch {
	case e.Kind != KindCall:
		return ""
	case e.Decision == policy.Deny:
		return NotRun
	case e.Decision == policy.Ask && e.Asked: // as against one left to the provider's own prompt
		return NotRun
	}
	return Unknown
}

// catchUp indexes all rows past the stored progress. fresh spares it reading back
// the rows that this process wrote.
func (j *Journal) catchUp(ctx context.Context, fresh []row) error {
	last, err := j.store.Read.LastRowID(ctx)
	if err != nil {
		return err
	}
	if len(fresh) > 0 {
		last = max(last, fresh[len(fresh)-1].id)
	}
	var rows []row
	for {
		progress, err := j.store.Read.JournalProgress(ctx)
		if err != nil || progress.ID >= last {
			return err
		}
		if rows = following(rows, progress.ID); len(rows) == 0 {
			rows = following(fresh, progress.ID)
		}
		if len(rows) == 0 {
			if rows, err = j.readRows(ctx, progress.ID); err != nil || len(rows) == 0 {
				return err
			}
		}
		if err := j.index(ctx, progress.ID, rows, catchUpCells); err != nil {
			return err
		}
	}
}

// following returns the rows that come right after id, without a gap.
func following(rows []row, id int64) []row {
	for len(rows) > 0 && rows[0].id <= id {
		rows = rows[1:]
	}
	n := 0
	for n < min(len(rows), catchUpRows) && rows[n].id == id+1+int64(n) {
		n++
	}
	return rows[:n]
}

func (j *Journal) readRows(ctx context.Context, after int64) ([]row, error) {
	stored, err := j.store.Read.RowsAfter(ctx, db.RowsAfterParams{ID: after, Limit: catchUpRows})
	if err != nil {
		return nil, err
	}
	return decodeRows(ctx, j.store.Read, stored)
}

type termBlock struct {
	term
	block int64
}

// words holds bits of the index.
type words map[termBlock]int64

func (w words) set(id int64, terms []term) {
	for _, t := range terms {
		w[termBlock{t, id / blockSize}] |= 1 << (id % blockSize)
	}
}

// sorted puts the words in the table's order, so that writing them visits each page once.
func (w words) sorted() []db.AddTermParams {
	sorted := make([]db.AddTermParams, 0, len(w))
	for at, word := range w {
		sorted = append(sorted, db.AddTermParams{Term: at.String(), Block: at.block, Bits: word})
	}
	slices.SortFunc(sorted, func(a, b db.AddTermParams) int {
		return cmp.Or(strings.Compare(a.Term, b.Term), cmp.Compare(a.Block, b.Block))
	})
	return sorted
}

// index adds the rows, which follow the row done, to the terms and the totals. It
// leaves those that would take it past maxCells.
func (j *Journal) index(ctx context.Context, done int64, rows []row, maxCells int) error {
	bits, sums := words{}, sums{}
	var terms []term
	var size int64
	for i, r := range rows {
		if len(sums) >= maxCells {
			rows = rows[:i]
			break
		}
		if size += r.size; r.entry != nil {
			terms = r.terms(terms[:0])
			bits.set(r.entry.ID, terms)
			sums.add(r)
		}
	}
	sorted, tallies := bits.sorted(), sums.spread()
	return j.store.Write(ctx, func(tx *store.Tx) error {
		if stored, err := tx.JournalProgress(ctx); err != nil || stored.ID != done {
			return err // another process has indexed them
		}
		for _, word := range sorted {
			if err := tx.AddTerm(ctx, word); err != nil {
				return err
			}
		}
		if err := tallies.save(ctx, tx); err != nil {
			return err
		}
		if err := j.derive(tx, rows); err != nil {
			return err
		}
		tx.Then(func(committed bool) {
			if committed {
				j.census.follow(done, rows[len(rows)-1].id, sums)
			}
		})
		tx.Signal(store.TopicEvents)
		return tx.NoteIndexed(ctx, db.NoteIndexedParams{ID: rows[len(rows)-1].id, Bytes: size})
	})
}

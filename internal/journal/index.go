package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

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
		{"execution", e.Execution}, {"session", e.Session}, {"outcome", string(e.impliedResult())},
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
	for {
		done, err := j.store.Read.JournalProgress(ctx)
		if err != nil || done >= last {
			return err
		}
		rows := following(fresh, done)
		if len(rows) == 0 {
			if rows, err = j.readRows(ctx, done); err != nil || len(rows) == 0 {
				return err
			}
		}
		if err := j.index(ctx, done, rows); err != nil {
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
	rows := make([]row, len(stored))
	for i, s := range stored {
		rows[i].id = s.ID
		if s.Action.Valid {
			if err := json.Unmarshal([]byte(s.Body), &rows[i].outcome); err != nil {
				return nil, fmt.Errorf("journal row %d: %w", s.ID, err)
			}
			// All rows are this host's, so an action's seq is its id.
			if s, err = j.store.Read.Row(ctx, s.Action.Int64); err != nil {
				return nil, err
			}
		}
		if rows[i].entry, err = decode(s); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func decode(stored db.Journal) (*Entry, error) {
	entry := &Entry{ID: stored.ID, Host: stored.Host, Seq: stored.Seq, Time: time.UnixMicro(stored.Time)}
	if err := json.Unmarshal([]byte(stored.Body), &entry.Event); err != nil {
		return nil, fmt.Errorf("journal row %d: %w", stored.ID, err)
	}
	return entry, nil
}

type termBlock struct {
	term
	block int64
}

// index adds the rows, which follow the row done, to the terms and the totals.
func (j *Journal) index(ctx context.Context, done int64, rows []row) error {
	bits, sums := map[termBlock]int64{}, sums{}
	var terms []term
	for _, r := range rows {
		terms = r.terms(terms[:0])
		for _, t := range terms {
			bits[termBlock{t, r.entry.ID / blockSize}] |= 1 << (r.entry.ID % blockSize)
		}
		sums.add(r)
	}
	return j.store.Write(ctx, func(tx *store.Tx) error {
		if stored, err := tx.JournalProgress(ctx); err != nil || stored != done {
			return err // another process has indexed them
		}
		for at, word := range bits {
			if err := tx.AddTerm(ctx, db.AddTermParams{Term: at.String(), Block: at.block, Bits: word}); err != nil {
				return err
			}
		}
		for _, sum := range sums {
			if err := tx.AddTotal(ctx, *sum); err != nil {
				return err
			}
		}
		if err := j.derive(tx, rows); err != nil {
			return err
		}
		tx.Signal(store.TopicEvents)
		return tx.SetJournalProgress(ctx, rows[len(rows)-1].id)
	})
}

package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/clip"
	"interlock/store/db"
)

// earliest is 2020 in Unix microseconds. No row is really older.
const earliest = 1_577_836_800_000_000

// timeOf is when a row was written. Another host's clock is believed only as far as it can be right.
func timeOf(stored db.Journal) time.Time {
	if stored.Received.Valid && (stored.Time > stored.Received.Int64 || stored.Time < earliest) {
		return time.UnixMicro(stored.Received.Int64)
	}
	return time.UnixMicro(stored.Time)
}

// actionID is the id of an outcome's action.
func actionID(stored db.Journal) int64 {
	if stored.ActionID.Valid {
		return stored.ActionID.Int64
	}
	return stored.Action.Int64
}

func decode(stored db.Journal) (*Entry, error) {
	entry := &Entry{ID: stored.ID, Host: stored.Host, Seq: stored.Seq, Time: timeOf(stored)}
	if err := json.Unmarshal([]byte(stored.Body), &entry.Event); err != nil {
		return nil, fmt.Errorf("journal row %d: %w", stored.ID, err)
	}
	if stored.Received.Valid {
		entry.distrust()
	}
	return entry, nil
}

// distrust bounds an event of another host, whose stored body has to stay as it came.
func (e *Event) distrust() {
	e.bound(clip.Bytes)
	e.Preview = clip.Bytes(e.Preview, 2*MaxPreview)
	labels := []*string{
		&e.Project, &e.Task, &e.Execution, &e.Message, (*string)(&e.Area), (*string)(&e.Route), (*string)(&e.Provider),
		(*string)(&e.Category), (*string)(&e.Decision),
	}
	for i := range e.Uses {
		labels = append(labels, (*string)(&e.Uses[i].Kind), (*string)(&e.Uses[i].Digest))
	}
	for _, label := range labels {
		*label = clip.Bytes(*label, maxLabel)
	}
	if e.Reservation != nil {
		e.Reservation.Holds = nil // only the station takes from its budgets
	}
}

func decodeOutcome(body string) (outcome Outcome, err error) {
	err = json.Unmarshal([]byte(body), &outcome)
	outcome.bound(clip.Bytes)
	return outcome, err
}

// decodeRows decodes stored rows, and finds the action of each outcome.
func decodeRows(ctx context.Context, q *db.Queries, stored []db.Journal) ([]row, error) {
	rows, entries := make([]row, len(stored)), map[int64]*Entry{}
	for i, s := range stored {
		r, err := decodeRow(ctx, q, s, entries)
		if err != nil {
			return nil, err
		}
		rows[i] = r
	}
	return rows, nil
}

// decodeRow keeps the events that it decodes in entries, where outcomes mostly find their actions.
func decodeRow(ctx context.Context, q *db.Queries, stored db.Journal, entries map[int64]*Entry) (r row, err error) {
	r = row{id: stored.ID, size: sizeOf(stored.Body)}
	if stored.Action.Valid {
		outcome, err := decodeOutcome(stored.Body)
		if err != nil {
			return r, fmt.Errorf("journal row %d: %w", stored.ID, err)
		}
		if r.outcome, r.entry = &outcome, entries[actionID(stored)]; r.entry != nil {
			return r, nil
		}
		if stored, err = q.Row(ctx, actionID(stored)); err != nil {
			return r, unlessAbsent(err)
		}
	}
	r.entry, err = decode(stored)
	entries[stored.ID] = r.entry
	return r, err
}

package fleet

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

const (
	opEvidence = "link.evidence"
	// evidenceRest lets a busy host's rows gather, so that the station commits many at once.
	evidenceRest = 250 * time.Millisecond
)

// evidence is the next rows of a host's journal, which is its outbox. They count as
// delivered once they are in the station's own database, so no copy waits in between.
type evidence struct {
	Rows []journal.Row `json:"rows,omitempty"`
	Last int64         `json:"last"` // the journal's last row
}

// cursor is the last row that the station has. The host goes on from there, wherever that is.
type cursor struct {
	Have int64 `json:"have"`
}

func (f *Fleet) carryEvidence() {
	var delivered atomic.Int64 // nothing, until the station has said
	if f.Joined() {
		f.Journal.Hold(func(context.Context) (journal.Held, error) { return journal.Held{From: delivered.Load() + 1}, nil })
	}
	f.atStation.handlers[opEvidence] = f.oneAtATime(opEvidence, typed(f.takeEvidence))
	f.atHost.duties = append(f.atHost.duties, duty{
		name: opEvidence, topics: []store.Topic{store.TopicEvents}, rest: evidenceRest, problem: concern{kind: ProblemEvidence},
		prepare: func(s *session) func(context.Context) error {
			known := false
			return func(ctx context.Context) error {
				err := f.sendEvidence(ctx, s, &delivered, known)
				known = err == nil
				return err
			}
		},
	})
}

// sendEvidence sends what the journal has now. Unless the station's cursor is known, it asks for that first.
func (f *Fleet) sendEvidence(ctx context.Context, s *session, delivered *atomic.Int64, known bool) error {
	last, err := f.Journal.LastSeq(ctx)
	for ; err == nil && (!known || delivered.Load() < last); known = true {
		next := evidence{Last: last}
		if known {
			if next.Rows, err = f.Journal.Rows(ctx, delivered.Load(), journal.MaxImport); err != nil || len(next.Rows) == 0 {
				return err
			}
			next.Last = max(last, next.Rows[len(next.Rows)-1].Last())
		}
		var at cursor
		if at, err = invoke[cursor](ctx, s.call, opEvidence, next); err == nil {
			delivered.Store(at.Have)
		}
	}
	return err
}

func (f *Fleet) takeEvidence(ctx context.Context, from string, in evidence) (at cursor, err error) {
	h, m, err := f.hubAndMember(from)
	if err != nil {
		return at, err
	}
	if len(in.Rows) == 0 {
		at.Have, err = f.Journal.Imported(ctx, from)
	} else if at.Have, err = f.Journal.Import(ctx, from, in.Rows); errors.Is(err, journal.ErrGap) {
		err = nil // the cursor says where to go on
	}
	if err == nil && at.Have > in.Last {
		err = fault.New(fault.Conflict, "The station has %d rows of its journal, and it has only %d. Its data folder was put back to an earlier state, or is a copy.", at.Have, in.Last)
	}
	if ctx.Err() != nil {
		return at, ctx.Err()
	}
	if err != nil {
		h.trouble(m, ProblemEvidence, fault.New(fault.Conflict, "Its events are not being taken in. %s", fault.Public(err).Message))
		return at, err
	}
	if at.Have == in.Last || len(in.Rows) > 0 {
		h.trouble(m, ProblemEvidence, nil)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m.Evidence = at.Have
	return at, nil
}

package fleet

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

// evidenceOutbox lets a busy host's rows gather, so that the station commits many at once.
var evidenceOutbox = Outbox[evidence, cursor]{Name: "link.evidence", Topics: []store.Topic{store.TopicEvents}, Rest: 250 * time.Millisecond}

// evidence is the next rows of a host's journal, which is its outbox. They count as
// delivered once they are in the station's own database, which takes each number once.
type evidence struct {
	Rows []journal.Row `json:"rows,omitempty"`
	Last int64         `json:"last"` // the journal's last row
}

// cursor is the last row that the station has. The host goes on from there, wherever that is.
type cursor struct {
	Have int64 `json:"have"`
}

func (f *Fleet) carryEvidence() {
	var delivered atomic.Pointer[cursor] // nil until the station has said
	if f.Joined() {
		f.Journal.Hold(func(context.Context) (journal.Held, error) {
			return journal.Held{From: cmp.Or(delivered.Load(), &cursor{}).Have + 1}, nil
		})
	}
	evidenceOutbox.Provide(f, func(ctx context.Context) (evidence, bool, error) {
		next, err := f.evidenceAfter(ctx, delivered.Load())
		return next, len(next.Rows) > 0, err
	}, func(_ context.Context, at cursor) error {
		delivered.Store(&at)
		return nil
	})
	evidenceOutbox.handleAs(f, concern{kind: ProblemEvidence}, f.takeEvidence)
}

// evidenceAfter has no rows if the cursor is unknown. The station confirms that with its cursor.
func (f *Fleet) evidenceAfter(ctx context.Context, at *cursor) (next evidence, err error) {
	if at != nil {
		next.Rows, err = f.Journal.Rows(ctx, at.Have, journal.MaxImport)
	}
	if err == nil {
		next.Last, err = f.Journal.LastSeq(ctx)
	}
	return next, err
}

func (f *Fleet) takeEvidence(ctx context.Context, from string, in evidence) (at cursor, err error) {
	_, m, err := f.hubAndMember(from)
	if err != nil {
		return at, err
	}
	if at.Have, err = f.Journal.Import(ctx, from, in.Rows); errors.Is(err, journal.ErrGap) {
		err = nil // the cursor says where to go on
	}
	if err == nil && at.Have > in.Last {
		err = fault.New(fault.Conflict, "The station has %d rows of its journal, and it has only %d. Its data folder was put back to an earlier state, or is a copy.", at.Have, in.Last)
	}
	if err != nil {
		return at, fault.New(fault.Conflict, "Its events are not being taken in. %s", told(err).Message)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m.Evidence = at.Have
	return at, nil
}

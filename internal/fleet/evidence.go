package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	}, func(ctx context.Context, at cursor) error {
		// The host compares, since the batch that the station has in hand may be older than its cursor.
		if last, err := f.Journal.LastSeq(ctx); err != nil {
			return err
		} else if at.Have > last {
			return notTakenIn(fmt.Sprintf("The station has %d rows of its journal, and it has only %d. Its data folder was put back to an earlier state, or is a copy. Revoke it, and join with a new folder.", at.Have, last))
		}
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
	return next, err
}

func notTakenIn(why string) error {
	return fault.New(fault.Conflict, "Its events are not being taken in. %s", why)
}

func (f *Fleet) takeEvidence(ctx context.Context, from string, in evidence) (at cursor, err error) {
	_, m, err := f.hubAndMember(from)
	if err != nil {
		return at, err
	}
	if at.Have, err = f.Journal.Import(ctx, from, in.Rows); errors.Is(err, journal.ErrGap) {
		err = nil // the cursor says where to go on
	}
	if err != nil {
		return at, notTakenIn(told(err).Message)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m.Evidence = at.Have
	return at, nil
}

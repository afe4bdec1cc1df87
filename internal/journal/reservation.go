package journal

import (
	"context"

	"interlock/internal/amount"
	"interlock/store"
)

// Reservation is what an action took from budgets before it ran. It is part of the
// action's row, so neither is ever on disk without the other.
type Reservation struct {
	ID    string `json:"id"`              // names the action before it has a row
	Holds []Hold `json:"holds,omitempty"` // none on a joined host, for which the station keeps them
}

// Hold is one budget's part of a reservation.
type Hold struct {
	Budget string      `json:"budget"`        // its id
	Ends   int64       `json:"ends,omitzero"` // its period's end in Unix seconds, if it has periods
	Unit   amount.Unit `json:"unit"`
	Amount int64       `json:"amount,omitzero"`
	Basis  HoldBasis   `json:"basis"`
}

// HoldBasis says what a hold's amount is.
type HoldBasis string

// The bases of a hold.
const (
	HoldFixed    HoldBasis = "fixed"    // what the action uses, if it runs at all
	HoldBound    HoldBasis = "bound"    // the most that it can use
	HoldObserved HoldBasis = "observed" // nothing: what it reports is counted afterwards
)

// Admit has the last word on an append, inside its write. It may be called again,
// and then only its last answer counts. run stays the same for as long as every row
// is this process's own and none is undone: if the row is written, what was worked
// out under the same run is still true.
type Admit func(run int64) (bool, error)

// AppendIf is Append for an event that admit can stop, and then returns no entry.
// admit works from memory: its error fails every write in the commit.
func (j *Journal) AppendIf(ctx context.Context, event Event, admit Admit) (*Entry, error) {
	var entry *Entry
	write, err := j.conditional(event, admit, &entry)
	if err == nil {
		err = j.store.WriteOne(ctx, write)
	}
	return entry, err
}

// AddIf is AppendIf as part of a write, which admit may read from.
func (j *Journal) AddIf(tx *store.Tx, event Event, admit Admit) (*Entry, error) {
	var entry *Entry
	write, err := j.conditional(event, admit, &entry)
	if err == nil {
		err = write(tx)
	}
	return entry, err
}

func (j *Journal) conditional(event Event, admit Admit, written **Entry) (func(*store.Tx) error, error) {
	entry, body, err := j.prepare(event)
	return func(tx *store.Tx) error {
		err := j.append(tx, row{entry: entry, admit: admit}, body)
		if entry.ID != 0 {
			*written = entry
		}
		return err
	}, err
}

package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"interlock/internal/amount"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// Why an import is refused, besides a malformed row.
var (
	ErrGap    = fault.New(fault.Conflict, "Rows of the host's journal are missing before these.")
	ErrBroken = fault.New(fault.Conflict, "The host's journal does not continue the one received so far. It was changed, or restored from a backup.")
)

// Imported returns the sequence number of the last row that came from the host.
func (j *Journal) Imported(ctx context.Context, host string) (int64, error) {
	last, err := j.store.Read.JournalHead(ctx, host)
	return last.Seq, unlessAbsent(err)
}

// Import adds another host's rows, all or none, and passes over those that it has.
// Nothing in them is trusted. With or without an error, it returns where the host should go on.
func (j *Journal) Import(ctx context.Context, host string, rows []Row) (int64, error) {
	err := j.add(ctx, host, rows)
	have, readErr := j.Imported(ctx, host)
	if err == nil {
		err = readErr
	}
	return have, err
}

func (j *Journal) add(ctx context.Context, host string, rows []Row) error {
	switch {
	case host == "" || host == j.store.Host || len(host) > maxLabel:
		return fault.New(fault.Invalid, "Rows can be imported only from another host.")
	case len(rows) > MaxImport:
		return fault.New(fault.Limit, "At most %d rows can be imported at once.", MaxImport)
	case len(rows) == 0:
		return nil
	}
	// Decoding and hashing come first, since every other write waits for this one.
	arrivals, received := make([]arrival, len(rows)), now().UnixMicro()
	for i, r := range rows {
		var err error
		if arrivals[i], err = examine(host, r, received); err != nil {
			return fault.New(fault.Invalid, "Row %d of the host's journal is malformed: %.200v.", r.Seq, err)
		}
	}
	return j.store.Write(ctx, func(tx *store.Tx) error { return j.admit(ctx, tx, host, arrivals) })
}

// arrival is a well-formed row of another host.
type arrival struct {
	row
	stored db.Journal
	hash   [sha256.Size]byte
	last   int64 // see Row.Last
	isGap  bool
}

func examine(host string, r Row, received int64) (a arrival, err error) {
	a.stored = db.Journal{Host: host, Seq: r.Seq, Time: r.Time, Body: r.Body, Chain: r.Chain, Received: valid(received)}
	a.size, a.last, a.isGap = sizeOf(r.Body), r.Last(), r.Through != 0
	switch {
	case r.Seq < 1 || a.last > amount.Max || r.Action < 0 || r.Action >= r.Seq || a.isGap && r.Through < r.Seq:
		return a, errors.New("its numbers are out of order")
	case len(r.Chain) != sha256.Size:
		return a, errors.New("it has no hash")
	case len(r.Body) > maxBody:
		return a, fmt.Errorf("it is longer than %d KiB", maxBody>>10)
	case a.isGap:
		return a, nil
	case r.Action != 0:
		a.stored.Action, a.outcome = valid(r.Action), new(Outcome)
		if *a.outcome, err = decodeOutcome(r.Body); err == nil && a.outcome.Result != "" && !slices.Contains(Results, a.outcome.Result) {
			err = fmt.Errorf("there is no outcome %.32q", a.outcome.Result)
		}
	default:
		if a.entry, err = decode(a.stored); err == nil && !slices.Contains(Kinds, a.entry.Kind) {
			err = fmt.Errorf("there is no kind %.32q", a.entry.Kind)
		}
	}
	a.hash = hash(a.stored)
	return a, err
}

func (j *Journal) admit(ctx context.Context, tx *store.Tx, host string, arrivals []arrival) error {
	own, err := j.storedHead(ctx, tx.Queries)
	if err != nil {
		return err
	}
	theirs, err := tx.JournalHead(ctx, host)
	if unlessAbsent(err) != nil {
		return err
	}
	id, events := own.id, map[int64]*Entry{}
	var added []row
	for _, a := range arrivals {
		switch {
		case a.last == theirs.Seq && !bytes.Equal(a.stored.Chain, theirs.Chain):
			return ErrBroken
		case a.last <= theirs.Seq:
			continue
		case a.stored.Seq > theirs.Seq+1:
			return ErrGap
		case a.isGap:
			var unseen [sha256.Size]byte
			err = addGap(ctx, tx, db.JournalGap{
				Host: host, FirstSeq: theirs.Seq + 1, LastSeq: a.last, FirstHash: unseen[:], FirstChain: link(theirs.Chain, unseen), LastChain: a.stored.Chain,
			})
		case !bytes.Equal(a.stored.Chain, link(theirs.Chain, a.hash)):
			return ErrBroken
		default:
			id++
			err = a.insert(ctx, tx, id, events)
			added = append(added, a.row)
		}
		if err != nil {
			return err
		}
		theirs.Seq, theirs.Chain = a.last, a.stored.Chain
	}
	if err := j.variety.admit(DayOf(now()), host, added); err != nil {
		return err
	}
	if err := charge(ctx, tx, host, added); err != nil {
		return err
	}
	remembered := j.head
	j.head = nil
	tx.Then(func(committed bool) {
		if !committed {
			j.head = nil
			return
		}
		for _, r := range added {
			j.appended(r)
		}
	})
	if err := tx.PutJournalHead(ctx, db.PutJournalHeadParams{Host: j.store.Host, Seq: own.seq, Chain: own.chain}); err != nil {
		return err
	}
	if remembered != nil && remembered.id == own.id { // nobody else has written, so the run goes on
		j.head = &head{id, own.seq, own.chain}
	}
	return tx.PutJournalHead(ctx, db.PutJournalHeadParams{Host: host, Seq: theirs.Seq, Chain: theirs.Chain})
}

// insert keeps an event in events, by its sequence number, for the outcome that may follow.
func (a *arrival) insert(ctx context.Context, tx *store.Tx, id int64, events map[int64]*Entry) error {
	if a.id, a.stored.ID = id, id; a.outcome == nil {
		a.entry.ID, events[a.stored.Seq] = id, a.entry
		return tx.AppendRow(ctx, db.AppendRowParams(a.stored))
	}
	if a.entry = events[a.stored.Action.Int64]; a.entry == nil {
		action, err := tx.ImportedEvent(ctx, db.ImportedEventParams{Host: a.stored.Host, Seq: a.stored.Action.Int64})
		if err == nil {
			a.entry, err = decode(action)
		}
		if unlessAbsent(err) != nil {
			return err
		}
	}
	if a.stored.ActionID = valid(0); a.entry != nil {
		if a.stored.ActionID = valid(a.entry.ID); a.entry.Kind != KindCall {
			return fault.New(fault.Invalid, "Row %d of the host's journal is malformed: only a call has an outcome.", a.stored.Seq)
		}
	}
	return tx.AppendRow(ctx, db.AppendRowParams(a.stored))
}

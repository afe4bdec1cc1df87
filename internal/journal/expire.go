package journal

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"interlock/store"
	"interlock/store/db"
)

const (
	// expireRows bounds one write of an expiry, and so the wait of a live call.
	expireRows = 256
	// turnRows lie between two rows that make their writer [Journal.Due].
	turnRows = 256
	// sparedRows of the newest never expire early: their calls may still be running.
	sparedRows = 2048
	// noticePause lies between two events that say that detail went early.
	noticePause = 24 * time.Hour
)

// Retention says what the journal lets go of.
type Retention struct {
	Detail time.Time // calls from before this expire
	Days   time.Time // the months that ended before this keep their totals, but not those of their days
	Bytes  int64     // past this size the oldest calls expire early
}

// room is the size that a journal past its limit goes back to.
func (r Retention) room() int64 { return r.Bytes - r.Bytes/20 }

// Held names rows that must not expire yet.
type Held struct {
	Events []int64 // by id, with their outcomes
	From   int64   // this host's rows from this sequence number on; 0 for none
}

// Hold has an expiry ask f, before each of its writes, what to leave. Call it before the journal is used.
func (j *Journal) Hold(f func(context.Context) (Held, error)) { j.holders = append(j.holders, f) }

// expires reports whether the event is detail, of which agents can make any amount.
func (e *Event) expires() bool {
	return e.Kind == KindCall || e.Kind == KindAsk || e.Kind == KindRefusal || e.Kind == KindObservation && e.Route == RouteHook
}

// Storage says what the journal holds.
type Storage struct {
	Bytes   int64     // about what its rows take
	Expired time.Time // the time of the newest event that has expired
	Early   time.Time // when detail last expired because of its size
	Folded  Period    // the first month that still has its days
}

// Storage returns what the journal holds.
func (j *Journal) Storage(ctx context.Context) (Storage, error) {
	progress, err := j.store.Read.JournalProgress(ctx)
	return Storage{progress.Bytes, optionalTime(progress.Expired), optionalTime(progress.ExpiredEarly), Period(progress.Folded)}, err
}

func optionalTime(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}

// Due writes the waiting outcomes, and reports whether this process has written
// the row at which, with no server running, it is its turn to expire.
func (j *Journal) Due() (bool, error) {
	j.follower.flushing.Lock()
	defer j.follower.flushing.Unlock()
	err := j.writeOutcomes(context.Background())
	return err == nil && j.due.Load(), err
}

// Expire removes what the retention lets go of, in many short writes. No total changes.
// Only the process that has claimed the data folder calls it.
func (j *Journal) Expire(ctx context.Context, keep Retention) error {
	j.expiring.Lock()
	defer j.expiring.Unlock()
	if err := j.Flush(ctx); err != nil {
		return err
	}
	progress, err := j.store.Read.JournalProgress(ctx)
	if err != nil {
		return err
	}
	s := sweep{Journal: j, keep: keep, after: progress.Swept}
	for more := true; more; {
		if more, err = s.step(ctx); err != nil {
			return err
		}
	}
	return j.foldDays(ctx, MonthOf(keep.Days))
}

// sweep is one pass over the rows, from the oldest that may expire.
type sweep struct {
	*Journal
	keep     Retention
	after    int64 // the last row looked at
	crowded  bool  // the size limit was passed, and the journal is not yet well under it
	skipping bool  // a row that will expire has been left
	// cuts is what each host is still to lose, once the size limit was passed.
	cuts map[string]int64
}

// removal is what one write of a sweep takes away.
type removal struct {
	ids   []db.DeleteRowsParams
	gaps  []db.JournalGap
	open  map[string]int // each host's last gap
	bits  words
	bytes int64
	freed map[string]int64 // of the other hosts' shares
	early bool
}

func (s *sweep) step(ctx context.Context) (more bool, err error) {
	progress, err := s.store.Read.JournalProgress(ctx)
	if err != nil {
		return false, err
	}
	stored, err := s.store.Read.RowsAfter(ctx, db.RowsAfterParams{ID: s.after, Limit: expireRows})
	if err != nil {
		return false, err
	}
	held, err := s.held(ctx)
	if err != nil {
		return false, err
	}
	if s.cuts == nil && progress.Bytes > s.keep.Bytes {
		if s.cuts, err = s.excess(ctx, progress.Bytes, s.keep.room()); err != nil {
			return false, err
		}
	}
	before, gone, entries := progress, removal{open: map[string]int{}, bits: words{}, freed: map[string]int64{}}, map[int64]*Entry{}
	more = len(stored) == expireRows
	for _, each := range stored {
		r, err := decodeRow(ctx, s.store.Read, each, entries)
		if err != nil {
			return false, err
		}
		if !s.consider(each, r, held, &gone, &progress) {
			more = false
			break
		}
		if s.after = each.ID; !s.skipping {
			progress.Swept = each.ID
		}
	}
	if gone.bytes == 0 && progress == before {
		return more, nil
	}
	return more, s.store.Write(ctx, func(tx *store.Tx) error { return s.remove(ctx, tx, &gone, progress) })
}

// consider adds the row to the removal or leaves it, and reports whether the sweep goes on past it.
func (s *sweep) consider(stored db.Journal, r row, held Held, gone *removal, progress *db.JournalProgress) bool {
	size := progress.Bytes - gone.bytes
	s.crowded = size > s.keep.Bytes || s.crowded && size > s.keep.room()
	// Another host's row is as old as its stay here, whatever that host's clock said.
	written := time.UnixMicro(stored.Time)
	if stored.Received.Valid {
		written = time.UnixMicro(stored.Received.Int64)
	}
	old, early := written.Before(s.keep.Detail), s.crowded && r.id <= progress.ID-sparedRows
	_, isHeld := slices.BinarySearch(held.Events, r.id)
	switch {
	case r.id >= progress.ID: // the last row stays, so that no id is used twice
		return false
	case !stored.Received.Valid && stored.Seq >= held.From:
		return false
	case r.outcome == nil && !r.entry.expires():
	case !old && !early:
		s.skipping = true
		return time.Until(written) > time.Hour // a misdated row must not stand in the way of those after it
	case isHeld, !old && s.cuts[stored.Host] <= 0, r.outcome != nil && r.entry != nil && !gone.has(r.entry.ID):
		s.skipping = true
	default:
		if gone.add(stored, r); s.cuts[stored.Host] > 0 {
			s.cuts[stored.Host] -= r.size
		}
		if gone.early = gone.early || !old; r.outcome == nil {
			progress.Expired = max(progress.Expired, r.entry.Time.UnixMicro())
		}
	}
	return true
}

// held joins what the holders name.
func (j *Journal) held(ctx context.Context) (Held, error) {
	all := Held{From: math.MaxInt64}
	for _, holder := range j.holders {
		held, err := holder(ctx)
		if err != nil {
			return Held{}, err
		}
		if all.Events = append(all.Events, held.Events...); held.From > 0 {
			all.From = min(all.From, held.From)
		}
	}
	slices.Sort(all.Events)
	return all, nil
}

func (g *removal) has(id int64) bool {
	return slices.ContainsFunc(g.ids, func(run db.DeleteRowsParams) bool { return run.FirstID <= id && id <= run.LastID })
}

func (g *removal) add(stored db.Journal, r row) {
	if g.bytes += r.size; stored.Received.Valid {
		g.freed[stored.Host] += r.size
	}
	if n := len(g.ids); n > 0 && g.ids[n-1].LastID == r.id-1 {
		g.ids[n-1].LastID = r.id
	} else {
		g.ids = append(g.ids, db.DeleteRowsParams{FirstID: r.id, LastID: r.id})
	}
	if i, found := g.open[stored.Host]; found && g.gaps[i].LastSeq == stored.Seq-1 {
		g.gaps[i].LastSeq, g.gaps[i].LastChain = stored.Seq, stored.Chain
	} else {
		g.open[stored.Host], g.gaps = len(g.gaps), append(g.gaps, gapOf(stored))
	}
	if r.outcome != nil {
		return
	}
	terms := append(r.terms(nil), settled)
	for _, result := range Results { // its outcome may come in a later write
		terms = append(terms, term{"outcome", string(result)})
	}
	g.bits.set(r.id, terms)
}

func (s *sweep) remove(ctx context.Context, tx *store.Tx, gone *removal, progress db.JournalProgress) error {
	s.head = nil // an id that another process took may be free again
	for _, run := range gone.ids {
		if err := tx.DeleteRows(ctx, run); err != nil {
			return err
		}
	}
	for host, bytes := range gone.freed {
		if _, err := tx.AddToShare(ctx, db.AddToShareParams{Host: host, Bytes: -bytes}); err != nil {
			return err
		}
	}
	for _, gap := range gone.gaps {
		if err := addGap(ctx, tx, gap); err != nil {
			return err
		}
	}
	for at, word := range gone.bits {
		dropped, err := tx.DropTermWithin(ctx, db.DropTermWithinParams{Term: at.String(), Block: at.block, Kept: ^word})
		if err == nil && dropped == 0 {
			err = tx.MaskTerm(ctx, db.MaskTermParams{Term: at.String(), Block: at.block, Kept: ^word})
		}
		if err != nil {
			return err
		}
	}
	if gone.early && time.Since(time.UnixMicro(progress.ExpiredEarly)) > noticePause {
		progress.ExpiredEarly = now().UnixMicro()
		err := s.Add(tx, Event{
			Area: AreaStation, Kind: KindObservation, Name: "Journal full", Actor: "Interlock",
			Preview: fmt.Sprintf("The journal passed its limit of %.3g GiB, so the oldest calls expire early. Totals stay as they are.", float64(s.keep.Bytes)/(1<<30)),
		})
		if err != nil {
			return err
		}
	}
	return tx.NoteExpired(ctx, db.NoteExpiredParams{Bytes: gone.bytes, Swept: progress.Swept, Expired: progress.Expired, ExpiredEarly: progress.ExpiredEarly})
}

// foldDays drops the days of the months before that one. Their months count them already.
func (j *Journal) foldDays(ctx context.Context, month Period) error {
	progress, err := j.store.Read.JournalProgress(ctx)
	if err != nil {
		return err
	}
	for number := range cubes {
		for period := ""; ; {
			period, err = j.store.Read.PeriodAfter(ctx, db.PeriodAfterParams{Cube: int64(number), Period: period})
			if unlessAbsent(err) != nil {
				return err
			} else if err != nil || period >= string(month) {
				break
			}
			for dropped := int64(expireRows); Period(period).IsDay() && dropped == expireRows; {
				progress.Folded = max(progress.Folded, string(Period(period).Month().Plus(1)))
				err := j.store.Write(ctx, func(tx *store.Tx) (err error) {
					if dropped, err = tx.DropTallies(ctx, db.DropTalliesParams{Cube: int64(number), Period: period, Most: expireRows}); err != nil {
						return err
					}
					return tx.NoteFolded(ctx, progress.Folded)
				})
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

package journal

import (
	"context"
	"time"

	"interlock/store"
	"interlock/store/db"
)

// maxLeap is how far the clock may move on between two expiries and be believed at once.
const maxLeap = 7 * 24 * time.Hour

// Believed returns the time by which ages are to be judged, given what the clock reads. A clock that has
// leapt ahead may be wrong, and what expires is gone, so it counts only once it has run on for a week.
func (j *Journal) Believed(ctx context.Context, clock time.Time) (believed time.Time, err error) {
	err = j.store.Write(ctx, func(tx *store.Tx) error {
		progress, err := tx.JournalProgress(ctx)
		if err != nil {
			return err
		}
		last, doubted := optionalTime(progress.Clock), optionalTime(progress.Doubted)
		if doubted.IsZero() || doubted.After(clock) {
			doubted = clock
		}
		if !last.IsZero() && clock.Sub(doubted) >= maxLeap { // that bears out the leap, but not a later one
			last, doubted = doubted.Add(maxLeap), clock
		}
		if !last.IsZero() && clock.Sub(last) > maxLeap {
			believed = last
			return tx.NoteClock(ctx, db.NoteClockParams{Clock: last.UnixMicro(), Doubted: doubted.UnixMicro()})
		}
		believed = clock
		return tx.NoteClock(ctx, db.NoteClockParams{Clock: clock.UnixMicro()})
	})
	return believed, err
}

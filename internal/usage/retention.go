package usage

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"interlock/internal/journal"
	"interlock/internal/routine"
	"interlock/store"
)

const (
	// firstExpiry leaves a starting computer time to set its clock.
	firstExpiry = 2 * time.Minute
	expiryPause = time.Hour
	// sizePause lies between two looks at a growing journal's size.
	sizePause = 5 * time.Second
)

// Expire has the journal let go of what the settings no longer keep.
func (s *Service) Expire(ctx context.Context) error {
	now, err := s.Journal.Believed(ctx, time.Now())
	if err != nil {
		return err
	}
	keep := s.Settings.View().Retention.Filled()
	return s.Journal.Expire(ctx, journal.Retention{
		Detail: now.AddDate(0, 0, -keep.DetailDays), Days: now.AddDate(0, 0, -keep.DailyDays), Bytes: int64(keep.GiB) << 30,
	})
}

// Tend expires every hour, when the retention changes, and when the journal outgrows its limit.
func (s *Service) Tend(ctx context.Context) (stop func()) {
	news, kept := s.Store.Listen(), s.Settings.View().Retention
	return routine.Start(ctx, func(ctx context.Context) {
		defer news.Close()
		report(ctx, s.Journal.Flush(ctx)) // what hooks or an upgrade have left to index
		due := time.NewTimer(firstExpiry)
		defer due.Stop()
		var measured time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-due.C:
				report(ctx, s.Expire(ctx))
				due.Reset(expiryPause)
			case <-news.Ready:
				grew := slices.Contains(news.Take(), store.TopicEvents)
				if keep := s.Settings.View().Retention; keep != kept {
					kept = keep
					due.Reset(0)
				} else if grew && time.Since(measured) > sizePause {
					storage, err := s.Journal.Storage(ctx)
					if measured = time.Now(); err == nil && storage.Bytes > int64(keep.Filled().GiB)<<30 {
						due.Reset(0)
					}
				}
			}
		}
	})
}

func report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Error("cannot tend the journal", "error", err)
	}
}

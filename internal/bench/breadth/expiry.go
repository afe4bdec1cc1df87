package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/station"
)

// timeExpiry times appends, first alone and then while the oldest day of calls expires.
func timeExpiry(ctx context.Context, s *station.Station, show func(string, []time.Duration)) error {
	appendWhile := func(name string, work func() error) error {
		done := make(chan error, 1)
		go func() { done <- work() }()
		var times []time.Duration
		for len(times) == 0 || len(done) == 0 {
			began := time.Now()
			if _, err := s.Journal.Append(ctx, journal.Event{Area: journal.AreaAgent, Kind: journal.KindCall, Name: "ls", Decision: policy.Allow}); err != nil {
				return errors.Join(err, <-done)
			}
			times = append(times, time.Since(began))
			time.Sleep(time.Millisecond)
		}
		show(name, times)
		return <-done
	}
	storage, err := s.Journal.Storage(ctx)
	if err != nil {
		return err
	}
	oldest := slices.MaxFunc([]time.Time{time.Now().AddDate(0, 0, -historyDays), storage.Expired}, time.Time.Compare)
	return errors.Join(
		appendWhile("journal append", func() error { time.Sleep(time.Second); return nil }),
		appendWhile("journal append, during an expiry", func() error {
			return s.Journal.Expire(ctx, journal.Retention{Detail: oldest.AddDate(0, 0, 1), Bytes: math.MaxInt64})
		}))
}

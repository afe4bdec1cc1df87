package routine

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pauses returns the pauses between attempts. They are spread, so that many computers do not return in step.
func Pauses() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 1.5, RandomizationFactor: 0.5}
}

// Retry repeats work until it succeeds or ctx ends, and reports whether it succeeded.
func Retry(ctx context.Context, work func(context.Context) error) bool {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, work(ctx) }, backoff.WithBackOff(Pauses()), backoff.WithMaxElapsedTime(0))
	return err == nil
}

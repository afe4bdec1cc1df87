package station

import (
	"context"
	"errors"
	"time"

	"interlock/internal/fault"
)

// tendingTime is how long a hook spends on the journal. The next one goes on where it stopped.
const tendingTime = 200 * time.Millisecond

// CloseAfterHook is Close for a hook that is about to exit. Now and then it first does the stopped
// server's work on the journal, so that calls expire and the size limit holds without one.
func (s *Station) CloseAfterHook(ctx context.Context) error {
	due, err := s.Journal.Due()
	// A joined host keeps each row until its station has it, and only its server knows which those are.
	if due && !s.Settings.View().Adopted {
		err = s.tend(ctx)
	}
	return errors.Join(err, s.Journal.Close(), s.Store.Leave())
}

func (s *Station) tend(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tendingTime)
	defer cancel()
	claim, err := ClaimFolder(ctx, s.Data)
	if err == nil {
		err = errors.Join(s.Usage.Expire(ctx), claim.Release())
	}
	if ctx.Err() != nil || fault.Is(err, fault.Conflict) {
		return nil
	}
	return err
}

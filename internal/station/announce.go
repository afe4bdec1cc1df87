package station

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/desktop"
	"interlock/internal/gate"
	"interlock/internal/routine"
)

// AnnounceAsks shows a desktop notification for new Asks, until stop is called.
func (s *Station) AnnounceAsks(ctx context.Context, link string) (stop func()) {
	changes := s.Store.Listen()
	return routine.Start(ctx, func(ctx context.Context) {
		defer changes.Close()
		desktop.Announce(ctx, desktop.NewScreen(), changes.Ready, func() []gate.Ask {
			asks, _ := s.Asks.List(account.System) // which may do anything
			return asks
		}, link)
	})
}

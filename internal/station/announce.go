package station

import (
	"context"
	"sync"

	"interlock/internal/account"
	"interlock/internal/desktop"
	"interlock/internal/gate"
)

// AnnounceAsks shows a desktop notification for new Asks, until stop is called.
func (s *Station) AnnounceAsks(ctx context.Context, link string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	changes := s.Store.Listen()
	var announcing sync.WaitGroup
	announcing.Go(func() {
		desktop.Announce(ctx, desktop.NewScreen(), changes.Ready, func() []gate.Ask {
			asks, _ := s.Asks.List(account.System) // which may do anything
			return asks
		}, link)
	})
	return func() {
		cancel()
		announcing.Wait()
		changes.Close()
	}
}

package fleet

import (
	"cmp"
	"context"
	"net"

	"interlock/internal/account"
	"interlock/internal/settings"
	"interlock/store"
)

// Choices are those of a host's owner, which the station cannot change.
type Choices struct {
	Accepts Accepts
	Port    int // of the host's endpoint; 0 leaves it
}

// Choose changes them, on a data folder that nothing serves.
func (f *Fleet) Choose(ctx context.Context, choices Choices) error {
	next, view := f.stored(), f.Settings.View()
	if next.Membership == nil {
		return errNotJoined
	}
	port := cmp.Or(choices.Port, view.Access.Port)
	if err := settings.CheckPort(port); err != nil {
		return err
	}
	joined := *next.Membership
	if joined.Accepts == choices.Accepts && port == view.Access.Port {
		return nil
	}
	joined.Accepts, next.Membership = choices.Accepts, &joined
	return f.Settings.Adopt(ctx, view.Shared(), port, func(tx *store.Tx) error {
		return cmp.Or(f.putState(ctx, tx, next), f.record(tx, account.System, joined.Name, "Its owner chose again. "+choices.Accepts.Sentence()))
	})
}

// freePort returns the wanted loopback port if nothing has it, and else another. 0 wants any.
func freePort(wanted int) (int, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: wanted})
	if err != nil && wanted != 0 {
		return freePort(0)
	} else if err != nil {
		return 0, err
	}
	return socket.Addr().(*net.TCPAddr).Port, socket.Close()
}

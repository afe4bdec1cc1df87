// Package standalone decides a hook that found no server, on the database itself.
//
// It does so while it is being initialised. Go takes next the first package, by its path, whose
// imports are ready, so the process ends before the link's server and the pages are initialised.
package standalone

import (
	"context"
	"os"

	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/provider"
	"interlock/internal/station"
)

func init() {
	if data, request, ok := courier.Undelivered(); ok {
		_ = os.Unsetenv(station.TokenVariable) // as main would; it fails only for a malformed name
		courier.Exit(Answer(context.Background(), data, request))
	}
}

// Answer returns the reply to the payload on standard input: the server's, or else its own.
func Answer(ctx context.Context, data string, request courier.Request) []byte {
	return hook.Run(ctx, data, request, os.Stdin, func(ctx context.Context) (*hook.Service, func() error, error) {
		machine, err := provider.ThisMachine()
		if err != nil {
			return nil, nil, err
		}
		s, err := station.OpenExisting(ctx, station.Config{Data: data, Machine: machine})
		if err != nil {
			return nil, nil, err
		}
		return s.Hooks, func() error { return s.CloseAfterHook(ctx) }, nil
	})
}

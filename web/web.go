// Package web serves the pages and the command line's API on a loopback
// address. Every route is a line of a table that names the permission it needs.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"interlock/handlers"
	"interlock/internal/fault"
	"interlock/internal/loopback"
	"interlock/internal/station"
	"interlock/store"
)

// shutdownWait is how long requests may take to finish once the server is stopping.
const shutdownWait = 3 * time.Second

// Listen binds the pages' address, which must be a loopback one.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !loopback.IsHost(address) {
		return nil, fault.Field("listen", "Interlock listens on loopback only. Give an address such as 127.0.0.1:7480, not %q.", address)
	}
	if host != "::1" {
		host = "127.0.0.1" // whatever the resolver makes of localhost
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fault.New(fault.Unavailable, "Cannot serve the pages: %v. Choose another port with --listen.", err)
	}
	return listener, nil
}

// Serve answers on the listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, s *station.Station) error {
	server := &http.Server{
		Handler:           Handler(s),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // ends the live streams
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	wait, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer cancel()
	if err := server.Shutdown(wait); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// Handler returns the pages and the API of a station.
func Handler(s *station.Station) http.Handler {
	pages := handlers.New(s)
	if s.Fleet.Joined() {
		return newServer(s, pages, joinedRoutes(pages))
	}
	return newServer(s, pages, append(pageRoutes(pages), apiRoutes(s)...))
}

func newServer(s *station.Station, pages *handlers.Handlers, routes []route) *echo.Echo {
	server := echo.New()
	server.HTTPErrorHandler = func(err error, c echo.Context) { answerError(c, pages, store.Explain(s.Data, err)) }
	server.Pre(recoverPanic, secureHeaders, requireLocal)
	access := access{accounts: s.Accounts, pages: pages}
	for _, r := range routes {
		server.Add(r.method, r.path, r.handle, access.require(r.need), limitBody(r.need))
	}
	return server
}

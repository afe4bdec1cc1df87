package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"interlock/internal/desktop"
	"interlock/internal/station"
	"interlock/web"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the station", Args: arguments(0, 0)}
	address := cmd.Flags().String("listen", fmt.Sprintf("127.0.0.1:%d", station.DefaultWebPort), "the loopback address of the pages")
	noBrowser := cmd.Flags().Bool("no-browser", false, "do not open the pages in a browser")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return serve(cmd, serving{address: *address, browse: !*noBrowser && atTerminal()})
	}
	return cmd
}

// serving says how to run the station.
type serving struct {
	address   string
	browse    bool
	asService bool // wait for the folder, and print no link into a log
}

// errRestart ends one run of the station, so that the next can begin.
var errRestart = errors.New("the station starts again")

// serve runs the station until the command's context ends.
func serve(cmd *cobra.Command, how serving) error {
	for {
		ctx, end := context.WithCancelCause(cmd.Context())
		err := serveOnce(ctx, cmd, &how, func() { end(errRestart) })
		if end(nil); !errors.Is(context.Cause(ctx), errRestart) || cmd.Context().Err() != nil {
			return err
		}
		if how.browse = false; err != nil {
			slog.Error("the station did not close cleanly", "error", err)
		}
	}
}

func serveOnce(ctx context.Context, cmd *cobra.Command, how *serving, restart func()) (err error) {
	config, err := stationConfig(cmd)
	if err != nil {
		return err
	}
	claimFolder := station.ClaimFolder
	if config.AsService = how.asService; how.asService {
		claimFolder = station.AwaitFolder
	}
	claim, err := claimFolder(ctx, config.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()

	listener, err := web.Listen(how.address)
	if err != nil {
		return err
	}
	defer listener.Close()
	how.address, config.WebPort = listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	s, err := station.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	door, link := openEndpoint(s)
	defer door.Close()
	s.Endpoint, s.Restart = door, restart
	stopHooks, err := s.Hooks.Listen()
	if err != nil {
		return err
	}
	defer stopHooks()
	if err := s.Hooks.RefreshProgram(); err != nil {
		slog.Error("hooks keep running an older copy of the program", "error", err)
	}

	defer s.Catalog.Watch(ctx)()
	defer s.Usage.Tend(ctx)()
	defer s.RunTasks(ctx)()

	s.Fleet.Start(link)
	defer s.Fleet.Close()

	stopPresence, err := s.ShowPresence(ctx)
	if err != nil {
		return err
	}
	defer stopPresence()
	if !s.Fleet.Joined() { // a host's Asks are answered at its station
		defer s.AnnounceAsks(ctx, "http://"+listener.Addr().String()+"/approvals")()
	}
	if err := claim.Announce(listener.Addr().String()); err != nil {
		return err
	}
	if !how.asService {
		if err := greet(cmd, s, listener, how.browse); err != nil {
			return err
		}
	}
	go tendMemory(ctx)
	return web.Serve(ctx, listener, s)
}

// greet prints the link to open first: on a first run, the one that creates the admin.
func greet(cmd *cobra.Command, s *station.Station, listener net.Listener, browse bool) error {
	if s.Fleet.Joined() {
		return greetHost(cmd, s, listener)
	}
	key, err := s.Accounts.SetupKey(cmd.Context())
	if err != nil {
		return err
	}
	link, invitation := "http://"+listener.Addr().String()+"/", "Open"
	if key != "" {
		link, invitation = link+"setup?key="+key, "Create the admin with this link, which works once:"
	}
	if browse {
		go desktop.Open(link) //nolint:errcheck // the link is printed too
	}
	return say(cmd, "Interlock is running, with its data in %s.\n%s\n\n  %s\n", s.Data, invitation, link)
}

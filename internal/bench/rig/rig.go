// Package rig sets up the scratch stations that the benchmarks measure.
package rig

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// With builds Interlock and the other packages into a folder that lasts as long as use does.
func With(ctx context.Context, packages []string, use func(programs string) error) (err error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-o", dir + "/", "interlock/cmd/interlock"}, packages...)...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	return use(dir)
}

// Rig is a data folder, and a home that holds one project.
type Rig struct {
	station.Config
	Programs, Project string
}

// New makes a rig in a folder of that name, beside the programs.
func New(programs, name string) (*Rig, error) {
	dir := filepath.Join(programs, name)
	r := &Rig{Programs: programs, Config: station.Config{Data: filepath.Join(dir, "data"), Machine: provider.MachineAt(dir)}}
	r.Project = filepath.Join(r.Machine.Home, "project")
	return r, os.MkdirAll(filepath.Join(r.Project, ".git"), 0o700)
}

// Prepare has configure set the station up, and then journals that many calls.
func (r *Rig) Prepare(ctx context.Context, history int, configure func(*station.Station) error) (err error) {
	s, err := station.Open(ctx, r.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := configure(s); err != nil {
		return err
	}
	var calls errgroup.Group
	calls.SetLimit(64)
	for i := range history {
		calls.Go(func() error {
			line := "make target" + strconv.Itoa(i)
			_, err := s.Gate.Begin(ctx, gate.Action{
				Caller: journal.Caller{Route: journal.RouteHook, Provider: capability.Claude}, Key: line,
				Subject: policy.Action{Category: policy.Shell, Line: line}, Arguments: []byte(line),
			})
			return err
		})
	}
	return errors.Join(calls.Wait(), s.Journal.Flush(ctx))
}

// Command runs one of the programs in the project, with nothing of this computer's environment.
func (r *Rig) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(r.Programs, program), args...)
	cmd.Dir, cmd.Env = r.Project, []string{"HOME=" + r.Machine.Home, "PATH=" + r.Programs, provider.SystemRootVariable + "=" + r.Machine.SystemRoot}
	return cmd
}

// Server is a running program.
type Server struct{ *exec.Cmd }

// Start returns once ready no longer fails.
func Start(cmd *exec.Cmd, ready func() error) (Server, error) {
	cmd.Stderr = os.Stderr
	server, err := Server{cmd}, cmd.Start()
	if err != nil {
		return Server{}, err
	}
	for range 30_000 {
		if err = ready(); err == nil {
			return server, nil
		}
		time.Sleep(time.Millisecond)
	}
	return Server{}, errors.Join(err, server.Stop())
}

// Stop ends the program as Ctrl-C does.
func (s Server) Stop() error { return errors.Join(s.Process.Signal(os.Interrupt), s.Wait()) }

// Serve runs the station.
func (r *Rig) Serve(ctx context.Context) (Server, error) {
	return r.ServeUntil(ctx, func() error {
		_, err := station.Address(r.Data)
		return err
	})
}

// ServeUntil is Serve with another sign of being ready.
func (r *Rig) ServeUntil(ctx context.Context, ready func() error) (Server, error) {
	return Start(r.Command(ctx, "interlock", "serve", "--listen", "127.0.0.1:0", "--no-browser", "--data", r.Data), ready)
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// bench is a station with a connected provider, rules and a past.
type bench struct {
	programs, data, project string
	machine                 provider.Machine
}

func prepare(ctx context.Context, programs string, rules, history int) (b *bench, err error) {
	dir := filepath.Join(programs, strconv.Itoa(rules))
	b = &bench{programs: programs, data: filepath.Join(dir, "data"), machine: provider.MachineAt(dir)}
	b.project = filepath.Join(b.machine.Home, "project")
	if err := os.MkdirAll(filepath.Join(b.project, ".git"), 0o700); err != nil {
		return nil, err
	}
	if output, err := b.command(ctx, "interlock", "connect", "claude", "--yes", "--data", b.data).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("connect: %w: %s", err, output)
	}
	s, err := station.Open(ctx, station.Config{Data: b.data, Machine: b.machine})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	_, err = s.Settings.EditPolicy(ctx, account.System, "", func(p policy.Policy) (policy.Policy, string, error) {
		for i := range rules { // three in four are read for a command, and the rest for a write
			category, name := policy.Shell, fmt.Sprintf([]string{"tool%d", "git task%d", "go task%d --force", "secret%d/**"}[i%4], i)
			if i%4 == 3 {
				category = policy.FileWrites
			}
			p = p.With(category, policy.Rule{Name: name, Decision: policy.Deny})
		}
		return p, "Added rules.", nil
	})
	if err != nil {
		return nil, err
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
	return b, errors.Join(calls.Wait(), s.Journal.Flush(ctx))
}

func (b *bench) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(b.programs, program), args...)
	cmd.Dir, cmd.Env = b.project, []string{"HOME=" + b.machine.Home, provider.SystemRootVariable + "=" + b.machine.SystemRoot}
	return cmd
}

// serve returns once the server is answering.
func (b *bench) serve(ctx context.Context) (stop func() error, err error) {
	server := b.command(ctx, "interlock", "serve", "--listen", "127.0.0.1:0", "--no-browser", "--data", b.data)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(server.Process.Signal(os.Interrupt), server.Wait()) }
	for range 1000 {
		if _, err = station.Address(b.data); err == nil {
			return stop, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, errors.Join(err, stop())
}

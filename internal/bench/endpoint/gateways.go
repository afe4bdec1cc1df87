package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"interlock/internal/account"
	"interlock/internal/bench/endpoint/load"
	"interlock/internal/bench/rig"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/station"
	"interlock/internal/wire"
)

// gateway is one side of the comparison, running.
type gateway struct {
	rig.Server
	load.Target
}

func (g gateway) callOnce(ctx context.Context) error {
	_, err := g.Run(ctx, load.Work{Clients: 1, Count: 1, Size: 64})
	return err
}

func startFloor(ctx context.Context, r *rig.Rig) (g gateway, err error) {
	address, err := rig.FreeAddress()
	if err != nil {
		return g, err
	}
	g.Target = load.Target{URL: "http://" + address.String() + "/mcp", Tool: "echo", Protocol: wire.Legacy}
	cmd := r.Command(ctx, "floor", "-addr", address.String(), "-db", filepath.Join(r.Programs, "floor.db"),
		filepath.Join(r.Programs, "echoserver"), "-tools", strconv.Itoa(tools))
	g.Server, err = rig.Start(cmd, func() error { return g.callOnce(ctx) })
	return g, err
}

// startInterlock changes nothing of a new station but what lets the servers be called and what also does, and starts each.
func (o options) startInterlock(ctx context.Context, r *rig.Rig, also func(*station.Station) error) (g gateway, err error) {
	address, err := rig.FreeAddress()
	if err != nil {
		return g, err
	}
	err = r.Prepare(ctx, o.history, func(s *station.Station) error {
		for i := range o.servers {
			if err := connect(ctx, s, r, serverName(i), (tools+i)/o.servers); err != nil {
				return err
			}
		}
		if err := also(s); err != nil {
			return err
		}
		access, err := s.Settings.OpenAt(ctx, account.System, address.Port)
		if g.URL = access.URL(); err == nil {
			_, err = s.Settings.SetAreas(ctx, account.System, true, capability.AreaConnectedActions)
		}
		return err
	})
	if err != nil {
		return g, err
	}
	if g.Server, err = r.Serve(ctx); err != nil {
		return g, err
	}
	for i := range o.servers {
		g.Tool, g.Protocol = serverName(i)+"__echo", wire.Legacy
		if err := g.callOnce(ctx); err != nil {
			return g, errors.Join(err, g.Stop())
		}
	}
	return g, nil
}

func serverName(i int) string { return fmt.Sprint("server", i) }

// connect gives each server an environment of its own, since equal configurations share a process.
func connect(ctx context.Context, s *station.Station, r *rig.Rig, name string, tools int) error {
	_, err := s.Catalog.AddServer(ctx, account.System, catalog.NewServer{Name: name, Server: capability.Server{
		Transport: capability.Stdio, Command: filepath.Join(r.Programs, "echoserver"),
		Args: []string{"-tools", strconv.Itoa(tools)}, Env: map[string]string{"NAME": name},
	}})
	if err == nil {
		_, err = s.Catalog.Approve(ctx, account.System, catalog.Approval{Ref: catalog.Ref{Kind: capability.MCP, Name: name}})
	}
	return err
}

package station

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/fault"
	"interlock/internal/proc"
	"interlock/internal/routine"
	"interlock/internal/service"
	"interlock/internal/shell"
	"interlock/internal/version"
)

const presenceFile = "serve.presence"

// Presence is what the server tells whoever can read the data folder, so that the
// tray and the doctor need no credential. It holds no secret and no agent's text.
type Presence struct {
	Address  string       `json:"-"` // of the pages
	Version  string       `json:"version"`
	Service  bool         `json:"service"`
	Open     bool         `json:"open"` // agent access is on
	Endpoint string       `json:"endpoint"`
	Problem  string       `json:"problem,omitzero"` // why the endpoint's port is closed all the same
	Asks     int          `json:"asks"`
	Link     LinkPresence `json:"link,omitzero"`
	Keys     string       `json:"keys,omitzero"` // why a value in Environment cannot be decrypted

	Process shell.Process `json:"process"`
}

// LinkPresence is the state of the link.
type LinkPresence struct {
	On          bool   `json:"on"`
	Station     string `json:"station,omitzero"` // of a host
	Working     bool   `json:"working"`
	Problem     string `json:"problem,omitzero"`
	RunsNothing bool   `json:"runs_nothing,omitzero"`
}

// Present returns the presence of the server that has the data folder, or the error of [Address].
func Present(dir string) (presence Presence, err error) {
	if presence.Address, err = Address(dir); err != nil {
		return Presence{}, err
	}
	text, err := os.ReadFile(filepath.Join(dir, presenceFile))
	if err == nil {
		err = json.Unmarshal(text, &presence)
	}
	if err != nil {
		err = fault.New(fault.Unavailable, "The server's state cannot be read: %v. Start it again.", err)
	}
	return presence, err
}

// Background installs and removes the service, which needs no open station.
func (c Config) Background() service.Manager {
	return service.Manager{Installer: c.Installer(), DefaultListen: fmt.Sprint("127.0.0.1:", DefaultWebPort), Server: func() (string, bool) {
		presence, _ := Present(c.Data) // no server has no address
		return presence.Address, presence.Service
	}}
}

func thisProcess() shell.Process {
	return shell.Process{ID: os.Getpid(), Group: proc.OwnGroup(), Name: filepath.Base(os.Args[0]), Line: strings.Join(os.Args, " ")}
}

// ShowPresence keeps the presence up to date until stop is called. The caller must have claimed the folder.
func (s *Station) ShowPresence(ctx context.Context) (stop func(), err error) {
	var shown Presence
	process := thisProcess()
	show := func() error {
		access := s.Settings.View().Access
		now := Presence{Version: version.String(), Service: s.AsService, Open: access.On, Endpoint: access.URL(), Asks: s.Asks.Count()}
		if problem := s.Endpoint.Problem(); problem != nil {
			now.Problem = problem.Error()
		}
		now.Keys, now.Process = s.Environment.Trouble(), process
		link := s.Fleet.Link()
		now.Link = LinkPresence{link.On, link.Station, link.Working, link.Problem, link.RunsNothing}
		if now == shown {
			return nil
		}
		text, _ := json.Marshal(now) // plain fields
		path := filepath.Join(s.Data, presenceFile)
		if err := os.WriteFile(path+".new", text, 0o600); err != nil {
			return err
		}
		if err := os.Rename(path+".new", path); err != nil {
			return err
		}
		shown = now
		return nil
	}
	if err := show(); err != nil {
		return nil, fault.New(fault.Unavailable, "Cannot write to the data folder: %v.", err)
	}
	return routine.Start(ctx, func(ctx context.Context) {
		// Looking costs less than hearing of every call, and no signal tells of the port's return.
		for tick, failing := time.Tick(time.Second/2), false; ctx.Err() == nil; {
			err := show()
			if err != nil && !failing {
				slog.Error("cannot write the server's state", "error", err)
			}
			failing = err != nil
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
	}), nil
}

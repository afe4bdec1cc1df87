// Package fleettest runs a station and hosts that have joined it in one process,
// over a real embedded NATS server on loopback.
package fleettest

import (
	"testing"

	"interlock/internal/fleet"
	"interlock/internal/fleet/embedded"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

// Computer is a station or a host that can be stopped and started again. Each start makes a new Station.
type Computer struct {
	*station.Station

	t      testing.TB
	config station.Config
	wire   []func(*station.Station)
}

// Fleet is a station with its link on.
type Fleet struct{ *Computer }

// Host is a computer that has joined.
type Host struct {
	*Computer
	ID string

	fleet *Fleet
}

// New returns a station with its link on. Each of wire is called on every start of
// it or of a host, before the link opens: that is the time to register handlers.
func New(t testing.TB, wire ...func(*station.Station)) *Fleet {
	t.Helper()
	f := &Fleet{newComputer(t, wire)}
	f.Start()
	_, err := f.Fleet.TurnOn(t.Context(), stationtest.Admin, fleet.Options{Listen: "127.0.0.1:0"})
	stationtest.Must(t, err)
	return f
}

func newComputer(t testing.TB, wire []func(*station.Station)) *Computer {
	c := &Computer{t: t, config: stationtest.Config(t), wire: wire}
	t.Cleanup(c.Stop)
	return c
}

func (c *Computer) open() {
	c.t.Helper()
	var err error
	c.Station, err = station.Open(c.t.Context(), c.config)
	stationtest.Must(c.t, err)
}

// Start opens the data folder and the link.
func (c *Computer) Start() {
	c.t.Helper()
	c.open()
	for _, wire := range c.wire {
		wire(c.Station)
	}
	c.Fleet.Start(fleet.Runtime{StartServer: embedded.Start})
}

// Stop closes them.
func (c *Computer) Stop() {
	c.t.Helper()
	if c.Station != nil {
		stationtest.Must(c.t, c.Close())
	}
}

// Invite returns the text of a new invitation.
func (f *Fleet) Invite(t testing.TB) string {
	t.Helper()
	invitation, err := f.Fleet.Invite(t.Context(), stationtest.Admin)
	stationtest.Must(t, err)
	return invitation.Text
}

// Join returns a new host that is online, and accepts Tasks and installs.
func (f *Fleet) Join(t testing.TB, name string) *Host {
	t.Helper()
	return f.JoinAccepting(t, name, fleet.Accepts{Tasks: true, Installs: true})
}

// JoinAccepting is Join with the owner's choices.
func (f *Fleet) JoinAccepting(t testing.TB, name string, accepts fleet.Accepts) *Host {
	t.Helper()
	h := &Host{Computer: newComputer(t, f.wire), fleet: f}
	h.open()
	h.ID = h.Store.Host
	stationtest.Must(t, h.Fleet.Join(t.Context(), fleet.Joining{Invitation: f.Invite(t), Name: name, Choices: fleet.Choices{Accepts: accepts}}))
	h.Computer.Stop()
	h.Start()
	return h
}

// Start starts the host, and waits as Sync does.
func (h *Host) Start() {
	h.t.Helper()
	h.Computer.Start()
	h.Sync()
}

// Stop stops the host, and waits until the station knows.
func (h *Host) Stop() {
	h.t.Helper()
	h.Computer.Stop()
	stationtest.Eventually(h.t, "the host is offline", func() bool { return !h.Seen().Online })
}

// Seen returns the host as the station knows it.
func (h *Host) Seen() fleet.Host {
	h.t.Helper()
	host, err := h.fleet.Fleet.Host(h.ID)
	stationtest.Must(h.t, err)
	return host
}

// Sync waits until the host is online with the station's settings, and the station has the host's journal.
func (h *Host) Sync() {
	h.t.Helper()
	stationtest.Eventually(h.t, "the host and the station agree", func() bool {
		seen := h.Seen()
		stationtest.Must(h.t, h.Journal.Flush(h.t.Context()))
		last, err := h.Journal.LastSeq(h.t.Context())
		stationtest.Must(h.t, err)
		return seen.Online && seen.Settings.Stage() == fleet.Applied && !seen.Settings.AppliedAt.Before(seen.OnlineSince) && seen.Evidence == last
	})
}

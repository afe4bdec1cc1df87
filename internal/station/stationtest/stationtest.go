// Package stationtest opens real stations on scratch folders.
package stationtest

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"interlock/internal/account"
	"interlock/internal/gate"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// One actor of each role. They have no account, which operations do not need.
var (
	Admin    = account.Actor{Name: "admin", Role: account.Admin}
	Manager  = account.Actor{Name: "manager", Role: account.Manager}
	Reviewer = account.Actor{Name: "reviewer", Role: account.Reviewer}
)

// Config returns a new data folder and a machine with an empty home.
func Config(t testing.TB) station.Config {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	config := station.Config{Data: filepath.Join(dir, "data"), Machine: provider.MachineAt(dir)}
	Must(t, os.Mkdir(config.Machine.Home, 0o700))
	return config
}

// New returns a new station, which is closed when the test ends.
func New(t testing.TB) *station.Station {
	t.Helper()
	return Open(t, Config(t))
}

// Open opens the station of config, and closes it when the test ends.
func Open(t testing.TB, config station.Config) *station.Station {
	t.Helper()
	s, err := station.Open(t.Context(), config)
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Close()) })
	return s
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Must(t, err)
	Must(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// Eventually waits until holds, and ends the test if that takes far too long.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// NextAsk waits for an Ask and returns the oldest.
func NextAsk(t testing.TB, s *station.Station) gate.Ask {
	t.Helper()
	var asks []gate.Ask
	Eventually(t, "an Ask waits", func() bool {
		var err error
		asks, err = s.Asks.List(Admin)
		Must(t, err)
		return len(asks) > 0
	})
	return asks[0]
}

package fleet_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/journal"
	"interlock/internal/station/stationtest"
)

func join(t *testing.T, invitation, name string) error {
	t.Helper()
	return stationtest.New(t).Fleet.Join(t.Context(), fleet.Joining{Invitation: invitation, Name: name})
}

func TestAnInvitationIsTakenOnce(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	invitation := f.Invite(t)
	var joined atomic.Int32
	var racing sync.WaitGroup
	for i := range 4 {
		s := stationtest.New(t)
		racing.Go(func() {
			if s.Fleet.Join(t.Context(), fleet.Joining{Invitation: invitation, Name: fmt.Sprint("host", i)}) == nil {
				joined.Add(1)
			}
		})
	}
	if racing.Wait(); joined.Load() != 1 || len(f.Fleet.Hosts()) != 2 {
		t.Fatalf("%d joined, and the station lists %d", joined.Load(), len(f.Fleet.Hosts()))
	}
	wantFault(t, join(t, invitation, "late"), fault.Forbidden, "it was used, has expired")

	invitation = f.Invite(t)
	must(t, f.Fleet.Expire(t.Context(), invitation))
	wantFault(t, join(t, invitation, "late"), fault.Forbidden, "it was used, has expired")

	invitation = f.Invite(t)
	must(t, f.Fleet.TurnOff(t.Context(), admin))
	wantFault(t, join(t, invitation, "late"), fault.Unavailable, "Cannot reach the link")
	_, err := f.Fleet.TurnOn(t.Context(), admin, fleet.Options{})
	must(t, err)
	wantFault(t, join(t, invitation, "late"), fault.Forbidden, "was withdrawn")
}

func TestAHostFindsTheStationAmongItsAddresses(t *testing.T) {
	t.Parallel()
	f, other := fleettest.New(t), fleettest.New(t)
	listen := f.Fleet.Link().Listen
	_, err := f.Fleet.TurnOn(t.Context(), admin, fleet.Options{Advertise: other.Fleet.Link().Listen + ", 127.0.0.1," + other.Fleet.Link().Listen})
	if must(t, err); f.Fleet.Link().Listen != listen {
		t.Errorf("the link moved to %s", f.Fleet.Link().Listen)
	}
	f.Join(t, "laptop")
	invitation := f.Invite(t)
	must(t, join(t, invitation, "desktop"))
	wantFault(t, join(t, invitation, "late"), fault.Forbidden, "it was used")
}

func TestAnInvitationPinsTheStation(t *testing.T) {
	t.Parallel()
	f, other := fleettest.New(t), fleettest.New(t)
	wantFault(t, join(t, fleet.Misdirect(f.Invite(t), other.Invite(t), true), "a"), fault.Unavailable, "does not have the station's key")
	if hosts := f.Fleet.Hosts(); len(hosts) != 1 {
		t.Errorf("the invitation was shown to a server with another key: %v", hosts)
	}
	wantFault(t, join(t, fleet.Misdirect(f.Invite(t), other.Invite(t), false), "b"), fault.Forbidden, "Another station answers")
}

func TestAnInvitationIsReadAsItWasPasted(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	for i, paste := range []func(string) string{
		func(text string) string { return "\ufeff  " + text + "\r\n" },
		func(text string) string { return "“" + text + "”" },
		func(text string) string { return text[:76] + "\r\n\u00a0" + text[76:] },
	} {
		must(t, join(t, paste(f.Invite(t)), fmt.Sprint("host ", i)))
	}
	invitation := f.Invite(t)
	if shown := f.Vault.Redact("interlock host join " + invitation); strings.Contains(shown, invitation[len(invitation)-40:]) {
		t.Errorf("an event would show %s", shown)
	}
	wantFault(t, join(t, invitation[:len(invitation)-9], "a"), fault.Invalid, "cut short")
	wantFault(t, join(t, "https://example.com", "a"), fault.Invalid, "not an invitation")
	// A refusal does not use the invitation up.
	wantFault(t, join(t, invitation, "HOST 0"), fault.Invalid, "has a host named host 0")
	must(t, join(t, invitation, "Büro"))
}

func TestOnlyAnAdminChangesTheLink(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	ctx, manager := t.Context(), stationtest.Manager
	_, on := f.Fleet.TurnOn(ctx, manager, fleet.Options{})
	_, invite := f.Fleet.Invite(ctx, manager)
	_, config := f.Fleet.ClusterConfig(ctx, manager)
	for _, err := range []error{on, invite, config, f.Fleet.TurnOff(ctx, manager), f.Fleet.SetRunsNothing(ctx, manager, true), f.Fleet.Revoke(ctx, manager, "any")} {
		wantFault(t, err, fault.Forbidden, "Ask an admin")
	}
}

func TestALinkThatCannotMoveStaysWhereItIs(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host, before := f.Join(t, "laptop"), f.Fleet.Link()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	_, err = f.Fleet.TurnOn(t.Context(), admin, fleet.Options{Listen: taken.Addr().String()})
	wantFault(t, err, fault.Invalid, "Cannot open the link")
	if host.Sync(); f.Fleet.Link() != before {
		t.Errorf("the link is now %+v", f.Fleet.Link())
	}
}

func TestTheLinkSpeaksOnlyTLS(t *testing.T) {
	t.Parallel()
	conn, err := net.Dial("tcp", fleettest.New(t).Fleet.Link().Listen)
	must(t, err)
	defer conn.Close()
	reader := bufio.NewReader(conn)
	info, err := reader.ReadString('\n')
	must(t, err)
	_, err = io.WriteString(conn, "CONNECT {}\r\nPING\r\n")
	must(t, err)
	if rest, _ := io.ReadAll(reader); !strings.Contains(info, `"tls_required":true`) || bytes.Contains(rest, []byte("PONG")) {
		t.Errorf("the server said %s%q", info, rest)
	}
}

func TestARevokedHostIsRefused(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, answerRequests)
	host, other := f.Join(t, "laptop"), f.Join(t, "desktop")
	must(t, f.Fleet.Revoke(t.Context(), admin, "laptop"))

	_, err := who.Call(t.Context(), host.Fleet, "")
	wantFault(t, err, fault.Unavailable, "The station")
	_, err = echo.Call(t.Context(), f.Fleet, host.ID, "")
	wantFault(t, err, fault.Conflict, "laptop was revoked")
	eventually(t, "the host knows", func() bool { return strings.Contains(host.Fleet.Link().Problem, "revoked") })

	f.Stop()
	f.Start()
	govern(t, f.Station, "make", "deny")
	other.Sync()
	eventually(t, "the refusal is an event", func() bool {
		return len(events(t, f.Station, journal.Filter{Kind: journal.KindRefusal, Name: "laptop"})) > 0
	})
	if host.Seen().Online || act(t, host.Station, "make") != nil {
		t.Error("a revoked host is still sent the settings")
	}

	// With a new invitation it is a host again, and its journal goes on where it was.
	host.Stop()
	host.Computer.Start()
	host.Fleet.Close()
	_, err = host.Fleet.Leave(t.Context())
	must(t, err)
	must(t, host.Fleet.Join(t.Context(), fleet.Joining{Invitation: f.Invite(t), Name: "laptop"}))
	host.Stop()
	host.Start()
	if got := events(t, f.Station, journal.Filter{Host: host.ID, Kind: journal.KindCall}); len(got) != 1 {
		t.Errorf("the station has %d of its calls", len(got))
	}
}

func TestAHostThatLeavesIsRevoked(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	host.Fleet.Close()
	told, err := host.Fleet.Leave(t.Context())
	if must(t, err); !told || host.Seen().Revoked.IsZero() || host.Fleet.Joined() {
		t.Errorf("told is %v, and the station has %+v", told, host.Seen())
	}
}

// wantUnreadable fails the test if any file below dir has the text.
func wantUnreadable(t *testing.T, dir, text string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
				t.Errorf("%s has %q in clear", path, text)
			}
		}
		return nil
	}))
}

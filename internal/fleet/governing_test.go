package fleet_test

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

func ruling(command string, decision policy.Decision) settings.PolicyEdit {
	return settings.Granting([]policy.Grant{{Category: policy.Shell, Rule: policy.Rule{Name: command, Decision: decision}}})
}

func govern(t testing.TB, s *station.Station, command string, decision policy.Decision) {
	t.Helper()
	_, err := s.Settings.EditPolicy(t.Context(), admin, "", ruling(command, decision))
	must(t, err)
}

func shellAction(line string) gate.Action {
	return gate.Action{
		Caller:  journal.Caller{Route: journal.RouteHook, Provider: capability.Claude, Session: "one"},
		Subject: policy.Action{Category: policy.Shell, Line: line}, Arguments: []byte(line),
	}
}

// act passes a shell line through the gate, and returns its refusal.
func act(t *testing.T, s *station.Station, line string) error {
	ticket, err := s.Gate.Begin(t.Context(), shellAction(line))
	if err == nil {
		ticket.Finish(journal.Outcome{Result: journal.Success})
	}
	return err
}

func events(t *testing.T, s *station.Station, filter journal.Filter) (all []journal.Entry) {
	t.Helper()
	for filter.Limit = 500; ; {
		page, err := s.Journal.Query(t.Context(), filter)
		must(t, err)
		if all, filter.Before = append(all, page.Entries...), page.Next; page.Next == 0 {
			return all
		}
	}
}

func TestAHostEnforcesTheLastPolicyThatItAccepted(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	govern(t, f.Station, "make", policy.Deny)
	host.Sync()
	if got, want := host.Settings.View().Revision, f.Settings.View().Revision; got != want {
		t.Errorf("the host has revision %d, and the station %d", got, want)
	}
	_, err := host.Settings.EditPolicy(t.Context(), admin, "", ruling("make", policy.Allow))
	wantFault(t, err, fault.Conflict, "Change them at the station")

	// A hook, with neither server running.
	host.Stop()
	govern(t, f.Station, "ls", policy.Deny)
	if stage := host.Seen().Settings.Stage(); stage != fleet.Saved {
		t.Errorf("a change for an offline host is %s", stage)
	}
	f.Stop()
	alone, err := station.OpenExisting(t.Context(), host.Config)
	must(t, err)
	if act(t, alone, "make") == nil || act(t, alone, "ls") != nil {
		t.Error("the host does not decide by the revision that it accepted")
	}
	must(t, alone.Close())

	f.Start()
	if seen := host.Seen(); seen.Online || seen.Settings.Applied != 1 || seen.LastSeen.IsZero() {
		t.Errorf("after a restart the station has %+v", seen)
	}
	host.Start()
	if act(t, host.Station, "ls") == nil {
		t.Error("the change that it missed does not hold")
	}
	host.Sync()
	var got []string
	for _, e := range events(t, f.Station, journal.Filter{Host: host.ID, Kind: journal.KindCall}) {
		got = append(got, e.Name+" "+string(e.Result))
	}
	if want := []string{"ls not run", "ls success", "make not run"}; !slices.Equal(got, want) {
		t.Errorf("the station has %q", got)
	}
}

func TestATakenPortKeepsNoPolicyOut(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	port := host.Settings.View().Access.Port
	taken, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	must(t, err)
	defer func() { must(t, taken.Close()) }()
	door := stationtest.Endpoint(host.Station)
	defer door.Close()
	_, err = f.Settings.OpenAt(t.Context(), admin, stationtest.FreePort(t))
	must(t, err)
	host.Sync()
	if access := host.Settings.View().Access; !access.On || access.Port != port || door.Problem() == nil {
		t.Errorf("the host has %+v, and the problem %v", access, door.Problem())
	}
}

func TestAHostAdoptsNothingThatItCannotReadWhole(t *testing.T) {
	t.Parallel()
	s := stationtest.New(t)
	err := s.Settings.Adopt(t.Context(), settings.Shared{Revision: 9, Document: []byte(`{"curfew":{"from":22}}`)}, settings.DefaultPort, nil)
	if wantFault(t, err, fault.Conflict, "Update it"); s.Settings.View().Revision != 0 {
		t.Error("it was adopted all the same")
	}
}

func TestAStationThatGoesBackIsFollowedAndToldAgain(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	f.Stop()
	earlier := t.TempDir()
	must(t, os.CopyFS(earlier, os.DirFS(f.Data)))
	f.Start()
	govern(t, f.Station, "make", policy.Deny)
	host.Sync()
	must(t, act(t, host.Station, "ls"))
	host.Sync()

	f.Stop()
	must(t, os.RemoveAll(f.Data))
	must(t, os.CopyFS(f.Data, os.DirFS(earlier)))
	f.Start()
	govern(t, f.Station, "pwd", policy.Deny) // the same number, for other settings
	host.Sync()
	if calls := events(t, f.Station, journal.Filter{Host: host.ID, Kind: journal.KindCall}); len(calls) != 1 {
		t.Errorf("the station has %d calls", len(calls))
	}
	if act(t, host.Station, "make") != nil || act(t, host.Station, "pwd") == nil {
		t.Error("the host kept the settings that the station has lost")
	}
}

func TestAsksAreAnsweredAtTheStation(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	govern(t, f.Station, "make", policy.Ask)
	host.Sync()
	refusal := make(chan error)
	ask := func() gate.Ask {
		go func() { refusal <- act(t, host.Station, "make all") }()
		return stationtest.NextAsk(t, f.Station)
	}

	first := ask()
	if first.HostName != "laptop" || first.Preview != "make all" || f.Asks.Count() != 1 {
		t.Errorf("the station shows %+v", first)
	}
	wantFault(t, f.Asks.Answer(t.Context(), stationtest.Reviewer, first.ID, gate.Once, ""), fault.Forbidden, "may not")
	wantFault(t, f.Asks.Answer(t.Context(), stationtest.Manager, first.ID, gate.Always, ""), fault.Forbidden, "may not")
	must(t, f.Asks.Answer(t.Context(), stationtest.Manager, first.ID, gate.Deny, "Not now."))
	if err := <-refusal; err == nil || !strings.Contains(err.Error(), "Denied by manager. Their note: Not now.") {
		t.Errorf("the agent heard %v", err)
	}
	wantFault(t, f.Asks.Answer(t.Context(), admin, first.ID, gate.Once, ""), fault.NotFound, "not waiting")

	must(t, f.Asks.Answer(t.Context(), admin, ask().ID, gate.Once, ""))
	must(t, <-refusal)

	must(t, f.Asks.Answer(t.Context(), admin, ask().ID, gate.Always, ""))
	must(t, <-refusal)
	host.Sync()
	must(t, act(t, host.Station, "make all"))
	must(t, act(t, f.Station, "make all"))
	if answers := events(t, f.Station, journal.Filter{Kind: journal.KindAnswer}); len(answers) != 3 || answers[0].Actor != "admin" {
		t.Errorf("the answers are %+v", answers)
	}
}

func TestAnAskOutlastsTheStationsRestartAndNoneBeginsWithoutIt(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	govern(t, f.Station, "make", policy.Ask)
	host.Sync()
	refusal := make(chan error)
	go func() { refusal <- act(t, host.Station, "make all") }()
	stationtest.NextAsk(t, f.Station)

	f.Stop()
	eventually(t, "the host knows", func() bool { return !host.Fleet.Link().Working })
	if err := act(t, host.Station, "make other"); err == nil || !strings.Contains(err.Error(), "The station cannot be reached") {
		t.Errorf("the agent heard %v", err)
	}
	f.Start()
	must(t, f.Asks.Answer(t.Context(), admin, stationtest.NextAsk(t, f.Station).ID, gate.Once, ""))
	must(t, <-refusal)
}

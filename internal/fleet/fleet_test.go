package fleet_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

var (
	must       = stationtest.Must
	eventually = stationtest.Eventually
	admin      = stationtest.Admin

	echo = fleet.HostRequest[string, string]{Name: "test.echo"}
	who  = fleet.StationRequest[string, string]{Name: "test.who"}
)

func answerRequests(s *station.Station) {
	echo.Handle(s.Fleet, func(_ context.Context, in string) (string, error) {
		switch in {
		case "refuse":
			return "", fault.Field("word", "Not that word.")
		case "fail":
			return "", errors.New("a private detail")
		case "panic":
			panic("in a handler")
		}
		return s.Store.Host + in, nil
	})
	who.Handle(s.Fleet, func(_ context.Context, from, in string) (string, error) { return from + in, nil })
}

// wantFault ends the test unless err is of that kind and has those words.
func wantFault(t *testing.T, err error, kind fault.Kind, words string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(fault.Public(err).Message, words) {
		t.Fatalf("got %v, want a fault of kind %d with %q", err, kind, words)
	}
}

func TestRequestsGoBothWaysAndToTheStationItself(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, answerRequests)
	host := f.Join(t, "laptop")
	// The large text needs three parts each way.
	for _, text := range []string{"", strings.Repeat("0123456789", 200_000)} {
		for id, computer := range map[string]*fleet.Fleet{host.ID: host.Fleet, f.Store.Host: f.Fleet} {
			got, err := echo.Call(t.Context(), f.Fleet, id, text)
			if must(t, err); got != id+text {
				t.Errorf("host %s answered %.40q", id, got)
			}
			got, err = who.Call(t.Context(), computer, text)
			if must(t, err); got != id+text {
				t.Errorf("the station took %s for %.40q", id, got)
			}
		}
	}

	_, err := echo.Call(t.Context(), f.Fleet, host.ID, "refuse")
	if wantFault(t, err, fault.Invalid, "Not that word."); fault.Public(err).Field != "word" {
		t.Errorf("the field was lost: %+v", err)
	}
	for _, word := range []string{"fail", "panic"} {
		_, err = echo.Call(t.Context(), f.Fleet, host.ID, word)
		wantFault(t, err, fault.Unavailable, "Its log has the cause")
	}
	_, err = fleet.HostRequest[string, string]{Name: "test.newer"}.Call(t.Context(), f.Fleet, host.ID, "")
	wantFault(t, err, fault.Conflict, "Update the older")

	host.Stop()
	_, err = echo.Call(t.Context(), f.Fleet, host.ID, "")
	if wantFault(t, err, fault.Unavailable, "laptop cannot be reached"); fleet.Interrupted(err) {
		t.Error("a request that was never sent counts as interrupted")
	}
}

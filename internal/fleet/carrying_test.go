package fleet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/journal"
	"interlock/internal/station"
)

// list is what handlers have been given.
type list struct {
	mu    sync.Mutex
	texts []string
}

func (l *list) add(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.texts = append(l.texts, text)
}

func (l *list) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.texts)
}

// await waits until the last text is that one, and returns them all.
func (l *list) await(t *testing.T, last string) []string {
	t.Helper()
	eventually(t, last+" arrives", func() bool { all := l.all(); return len(all) > 0 && all[len(all)-1] == last })
	return l.all()
}

func TestMailWaitsKeepsItsOrderAndIsHandledOnce(t *testing.T) {
	t.Parallel()
	note := fleet.Mail[string]{Name: "test.note"}
	var handled, settled list
	f := fleettest.New(t, func(s *station.Station) {
		note.Handle(s.Fleet, func(_ context.Context, text string) error {
			if handled.add(text); text == "second" {
				return fault.New(fault.Invalid, "No room.")
			}
			return nil
		})
		note.Settled(s.Fleet, func(_ context.Context, _, text string, failure error) error {
			settled.add(fmt.Sprint(text, " ", failure))
			return nil
		})
	})
	host := f.Join(t, "laptop")
	post := func(texts ...string) {
		for i, text := range texts {
			must(t, note.Post(t.Context(), f.Fleet, host.ID, fmt.Sprint(i), text))
		}
	}
	host.Stop()
	post("first words", "second")
	f.Stop()
	wantUnreadable(t, f.Data, "first words")
	f.Start()
	host.Start()
	settled.await(t, "second No room.")

	// With JetStream's files gone, only the host knows what it has handled.
	f.Stop()
	must(t, os.RemoveAll(filepath.Join(f.Data, fleet.Folder)))
	f.Start()
	post("first words", "second", "third")
	if got := settled.await(t, "third <nil>"); got[len(got)-2] != "second No room." {
		t.Errorf("the station heard %q", got)
	}
	must(t, note.Post(t.Context(), f.Fleet, f.Store.Host, "0", "own"))
	if got := handled.all(); !slices.Equal(got, []string{"first words", "second", "third", "own"}) {
		t.Errorf("handled %q", got)
	}
	wantFault(t, note.Post(t.Context(), f.Fleet, host.ID, "large", strings.Repeat("x", fleet.MaxMail)), fault.Limit, "at most 700 KiB")
	must(t, note.Post(t.Context(), f.Fleet, host.ID, "large", strings.Repeat("x", fleet.MaxMail-2)))
}

func TestAHostDoesOnlyWhatItsOwnerAccepted(t *testing.T) {
	t.Parallel()
	run := fleet.HostRequest[string, string]{Name: "test.run", Needs: fleet.Tasks}
	install := fleet.Mail[string]{Name: "test.install", Needs: fleet.Installs}
	var done, settled list
	f := fleettest.New(t, func(s *station.Station) {
		run.Handle(s.Fleet, func(_ context.Context, text string) (string, error) { done.add(text); return "", nil })
		install.Handle(s.Fleet, func(_ context.Context, text string) error { done.add(text); return nil })
		install.Settled(s.Fleet, func(_ context.Context, _, _ string, failure error) error {
			settled.add(fmt.Sprint(failure))
			return nil
		})
	})
	host := f.JoinAccepting(t, "laptop", fleet.Accepts{Installs: true})
	// A station that leaves its own check out gets no further.
	for _, request := range []fleet.HostRequest[string, string]{run, {Name: run.Name}} {
		_, err := request.Call(t.Context(), f.Fleet, host.ID, "task")
		wantFault(t, err, fault.Forbidden, "The owner of laptop has not accepted Tasks")
	}

	// The owner's word at the time of delivery counts.
	host.Fleet.Close()
	must(t, host.Fleet.Choose(t.Context(), fleet.Choices{}))
	must(t, install.Post(t.Context(), f.Fleet, host.ID, "1", "bundle"))
	host.Stop()
	host.Start()
	settled.await(t, f.Fleet.Accepts(host.ID, fleet.Installs).Error())

	must(t, f.Fleet.SetRunsNothing(t.Context(), admin, true))
	_, err := run.Call(t.Context(), f.Fleet, f.Store.Host, "task")
	if wantFault(t, err, fault.Forbidden, "run nothing itself"); len(done.all()) > 0 {
		t.Errorf("did %q", done.all())
	}
}

func TestTheLatestStateArrivesBothWays(t *testing.T) {
	t.Parallel()
	report, feed := fleet.Report[int64]{Name: "test.report"}, fleet.Feed[string]{Name: "test.feed"}
	var state atomic.Int64
	var refuse atomic.Bool
	var reported, fed list
	f := fleettest.New(t, func(s *station.Station) {
		report.Provide(s.Fleet, func(context.Context) (int64, error) { return state.Load(), nil })
		report.Handle(s.Fleet, func(_ context.Context, from string, n int64) error {
			if refuse.Swap(false) {
				return fault.New(fault.Unavailable, "Not now.")
			}
			reported.add(fmt.Sprintf("%s %03d", s.Fleet.Name(from), n))
			return nil
		})
		feed.Provide(s.Fleet, func(_ context.Context, host string) (string, error) {
			return fmt.Sprintf("%s %03d", s.Fleet.Name(host), state.Load()), nil
		})
		feed.Handle(s.Fleet, func(_ context.Context, text string) error { fed.add(text); return nil })
	})
	host := f.Join(t, "laptop")
	refuse.Store(true)
	for range 100 {
		state.Add(1)
		report.Changed(host.Fleet)
		feed.Changed(f.Fleet)
	}
	reported.await(t, "laptop 100")
	eventually(t, "the refusal was an event, and is over", func() bool {
		return len(events(t, f.Station, journal.Filter{Name: "laptop", Text: "Not now."})) == 1 && len(host.Seen().Problems) == 0
	})
	fed.await(t, "laptop 100")

	host.Stop()
	state.Add(1)
	host.Start()
	for _, got := range [][]string{reported.await(t, "laptop 101"), fed.await(t, "laptop 101")} {
		if !slices.IsSorted(got) {
			t.Errorf("an older state followed a newer: %q", got)
		}
	}
}

func TestAHandlerEndsWithItsCallerOrItsConnection(t *testing.T) {
	t.Parallel()
	wait := fleet.HostRequest[string, string]{Name: "test.wait"}
	var steps list
	f := fleettest.New(t, func(s *station.Station) {
		wait.Handle(s.Fleet, func(ctx context.Context, name string) (string, error) {
			steps.add(name + " began")
			<-ctx.Done()
			steps.add(name + " ended")
			return "", ctx.Err()
		})
	})
	host := f.Join(t, "laptop")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		name string
		ctx  context.Context
		end  func()
	}{{"withdrawn", ctx, cancel}, {"cut", t.Context(), host.Stop}} {
		failed := make(chan error)
		go func() { _, err := wait.Call(c.ctx, f.Fleet, host.ID, c.name); failed <- err }()
		steps.await(t, c.name+" began")
		c.end()
		if err := <-failed; !fleet.Interrupted(err) {
			t.Errorf("%s: %v", c.name, err)
		}
		steps.await(t, c.name+" ended")
	}
}

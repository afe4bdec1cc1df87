package fleet_test

import (
	"context"
	"errors"
	"fmt"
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
	"interlock/internal/policy"
	"interlock/internal/station"
	"interlock/store"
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

func TestAnErrandIsDoneAgainUntilItSucceedsAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	errand := fleet.Errand{Name: "test.errand"}
	var done list
	var mended atomic.Bool
	f := fleettest.New(t, func(s *station.Station) {
		errand.Handle(s.Fleet, func(_ context.Context, about string) error {
			if about == "a hard.one" && !mended.Load() {
				return fault.New(fault.Unavailable, "Not now.")
			}
			done.add(about)
			return nil
		})
	})
	host := f.Join(t, "laptop")
	errand.Post(f.Fleet, host.ID, "a hard.one")
	eventually(t, "the failure shows", func() bool { return problemOf(t, f, "laptop", fleet.ProblemState) == "Not now." })
	errand.Post(f.Fleet, host.ID, "easy")
	done.await(t, "easy")
	mended.Store(true)
	done.await(t, "a hard.one")
	if host.Stop(); errand.Post(f.Fleet, host.ID, "late") || errand.Post(f.Fleet, f.Store.Host, "own") {
		t.Error("an errand was queued for a host that is not on the link")
	}
}

func TestEvidenceWaitsInJetStreamSealedAndOutlivesIt(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	stream, err := f.Fleet.ReportStream(t.Context())
	must(t, err)
	busy, free := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(free) })
	defer release()
	go func() { _ = f.Store.Write(t.Context(), func(*store.Tx) error { close(busy); <-free; return nil }) }()
	<-busy
	must(t, act(t, host.Station, "make first-words"))
	eventually(t, "the rows wait for the station's commit", func() bool {
		waiting, err := stream.GetLastMsgForSubject(t.Context(), "interlock.report.*.link.evidence")
		return err == nil && len(waiting.Data) > 200
	})
	wantUnreadable(t, filepath.Join(f.Data, fleet.Folder), `"chain":`) // as each row has
	must(t, f.Fleet.LoseStreams(t.Context()))
	release()

	must(t, act(t, host.Station, "make second-words"))
	govern(t, f.Station, "ls", policy.Deny)
	host.Sync()
	if calls := events(t, f.Station, journal.Filter{Host: host.ID, Kind: journal.KindCall}); len(calls) != 2 {
		t.Errorf("the station has %d calls", len(calls))
	}
}

func TestAHostHasRoomForOneReportOfAKindAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	sound, stuck := f.Join(t, "sound"), newPuppet(t, f, "stuck", nil)
	must(t, stuck.Begin(t.Context()))
	must(t, stuck.Post(t.Context(), "link.evidence", "{"))
	for range 200 {
		if err := stuck.Post(t.Context(), "link.evidence", strings.Repeat(" ", 10_000)); !errors.Is(err, fleet.ErrNotTaken) {
			t.Fatalf("a further report: %v", err)
		}
	}
	must(t, act(t, sound.Station, "make"))
	sound.Sync()
}

func TestReportsTakeTurnsAndPolicyWaitsForNone(t *testing.T) {
	t.Parallel()
	report, free := fleet.Report[string]{Name: "test.report"}, make(chan struct{})
	var begun atomic.Int64
	f := fleettest.New(t, func(s *station.Station) {
		report.Handle(s.Fleet, func(ctx context.Context, _, _ string) error {
			begun.Add(1)
			select {
			case <-free:
			case <-ctx.Done():
			}
			return nil
		})
	})
	sound := f.Join(t, "sound")
	for i := range 5 {
		p := newPuppet(t, f, fmt.Sprint("busy", i), nil)
		must(t, p.Begin(t.Context()))
		p.KeepBeating()
		must(t, p.Post(t.Context(), report.Name, `"`+strings.Repeat(" ", fleet.Room*2/5)+`"`))
	}
	eventually(t, "two are in hand", func() bool { return begun.Load() >= 2 })
	govern(t, f.Station, "ls", policy.Deny)
	must(t, act(t, sound.Station, "make"))
	if sound.Sync(); begun.Load() != 2 {
		t.Errorf("%d reports are in hand, and there is room for two", begun.Load())
	}
	close(free)
	eventually(t, "the others have had their turn", func() bool { return begun.Load() == 5 })
}

func TestARefusedStateMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	report := fleet.Report[string]{Name: "test.report"}
	f := fleettest.New(t, func(s *station.Station) {
		report.Handle(s.Fleet, func(_ context.Context, _, state string) error {
			if state == "vast" {
				return fault.New(fault.Limit, "Too much.")
			}
			return nil
		})
	})
	p := newPuppet(t, f, "laptop", nil)
	must(t, p.Begin(t.Context()))
	p.KeepBeating()
	must(t, p.Post(t.Context(), report.Name, `"vast"`))
	eventually(t, "the refusal shows", func() bool { return problemOf(t, f, "laptop", fleet.ProblemState) == "Too much." })
	eventually(t, "the next has room", func() bool { return p.Post(t.Context(), report.Name, `"small"`) == nil })
	eventually(t, "the problem is over", func() bool { return problemOf(t, f, "laptop", fleet.ProblemState) == "" })
}

// On a cluster, a publication that was given up for lost can be stored after the station has fetched later rows.
func TestALateBatchHoldsUpNoEvidence(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host := f.Join(t, "laptop")
	must(t, act(t, host.Station, "make first"))
	host.Sync()
	must(t, host.Fleet.PostFirstRow(t.Context()))
	must(t, act(t, host.Station, "make second"))
	if host.Sync(); len(events(t, f.Station, journal.Filter{Host: host.ID, Kind: journal.KindCall})) != 2 || len(host.Seen().Problems) > 0 {
		t.Errorf("the host is %+v", host.Seen())
	}
}

func TestAHostDoesOnlyWhatItsOwnerAccepted(t *testing.T) {
	t.Parallel()
	run := fleet.HostRequest[string, string]{Name: "test.run", Needs: fleet.Tasks}
	install := fleet.HostRequest[string, string]{Name: "test.install", Needs: fleet.Installs}
	var done list
	f := fleettest.New(t, func(s *station.Station) {
		for _, request := range []fleet.HostRequest[string, string]{run, install} {
			request.Handle(s.Fleet, func(_ context.Context, text string) (string, error) { done.add(text); return "", nil })
		}
	})
	host := f.JoinAccepting(t, "laptop", fleet.Accepts{Installs: true})
	// A station that leaves its own check out gets no further.
	for _, request := range []fleet.HostRequest[string, string]{run, {Name: run.Name}} {
		_, err := request.Call(t.Context(), f.Fleet, host.ID, "task")
		wantFault(t, err, fault.Forbidden, "The owner of laptop has not accepted Tasks")
	}

	host.Fleet.Close()
	must(t, host.Fleet.Choose(t.Context(), fleet.Choices{}))
	host.Stop()
	host.Start()
	_, err := install.Call(t.Context(), f.Fleet, host.ID, "bundle")
	wantFault(t, err, fault.Forbidden, "has not accepted installs")

	must(t, f.Fleet.SetRunsNothing(t.Context(), admin, true))
	_, err = run.Call(t.Context(), f.Fleet, f.Store.Host, "task")
	if wantFault(t, err, fault.Forbidden, "run nothing itself"); len(done.all()) > 0 {
		t.Errorf("did %q", done.all())
	}
}

func TestTheLatestStateArrivesBothWays(t *testing.T) {
	t.Parallel()
	report, feed := fleet.Report[string]{Name: "test.report"}, fleet.Feed[string]{Name: "test.feed", Topics: []store.Topic{store.TopicAsks}}
	var state atomic.Int64
	var refuse atomic.Bool
	var reported, fed list
	f := fleettest.New(t, func(s *station.Station) {
		report.Provide(s.Fleet, func(context.Context) (string, error) {
			n := state.Load() // an odd one is too large for a message
			return fmt.Sprintf("%03d%s", n, strings.Repeat(" ", int(n%2)<<20)), nil
		})
		report.Handle(s.Fleet, func(_ context.Context, from, text string) error {
			if refuse.Swap(false) {
				return fault.New(fault.Unavailable, "Not now.")
			}
			reported.add(s.Fleet.Name(from) + " " + strings.TrimSpace(text))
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
		f.Store.Signal(store.TopicAsks)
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

package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
)

var (
	benchHosts = flag.Int("hosts", 500, "how many hosts BenchmarkFleet simulates")
	benchRate  = flag.Int("rate", 5000, "how many events a second they make between them")
	benchSpan  = flag.Duration("span", 10*time.Second, "for how long")
)

const benchRules = 100

// BenchmarkFleet has one real station and simulated hosts. Each has its own TLS
// connection and credential, and reads and compiles the policy, but has no database.
// An event is a call with its outcome, which is two rows. Run it with -benchtime 1x.
func BenchmarkFleet(b *testing.B) {
	f := fleettest.New(b)
	for i := range benchRules {
		govern(b, f.Station, fmt.Sprint("program", i), policy.Ask)
	}
	hosts := make([]*simulated, *benchHosts)
	call, outcome := sampleRows(b)
	for i := range hosts {
		hosts[i] = &simulated{Puppet: newPuppet(b, f, fmt.Sprint("host", i), compile), call: call, outcome: outcome}
		must(b, hosts[i].Begin(b.Context()))
		hosts[i].KeepBeating()
	}
	changes := 0
	change := func() time.Duration {
		changes++
		began := time.Now()
		govern(b, f.Station, fmt.Sprint("changed", changes), policy.Deny)
		for slices.ContainsFunc(f.Fleet.Hosts(), func(h fleet.Host) bool { return h.Settings.Stage() != fleet.Applied }) {
			time.Sleep(5 * time.Millisecond)
		}
		return time.Since(began)
	}
	change()

	b.Run("policy", func(b *testing.B) {
		var slowest time.Duration
		for range 10 {
			slowest = max(slowest, change())
			time.Sleep(200 * time.Millisecond)
		}
		b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	})
	b.Run("steady", func(b *testing.B) {
		began, perHost := time.Now(), float64(*benchRate)/float64(len(hosts))
		wait := each(hosts, func(h *simulated) error { return h.keepUp(b, began, perHost) })
		time.Sleep(*benchSpan / 2)
		b.ReportMetric(float64(change().Milliseconds()), "policy-ms")
		must(b, wait())
		must(b, f.Journal.Flush(b.Context()))
		b.ReportMetric(float64((time.Since(began) - *benchSpan).Milliseconds()), "behind-ms")
		reportRate(b, hosts, began)
	})
	b.Run("backlog", func(b *testing.B) {
		began := time.Now()
		must(b, each(hosts, func(h *simulated) error { return h.send(b, int(benchSpan.Seconds())**benchRate/len(hosts)) })())
		must(b, f.Journal.Flush(b.Context()))
		reportRate(b, hosts, began)
	})
	for _, h := range hosts {
		if have, err := f.Journal.Imported(b.Context(), h.ID); err != nil || have != h.last.Seq {
			b.Fatalf("the station has %d of %d rows: %v", have, h.last.Seq, err)
		}
	}
}

func compile(shared settings.Shared) error {
	var config settings.Config
	err := json.Unmarshal(shared.Document, &config)
	policy.Compile(config.Policy)
	return err
}

// sampleRows returns the two rows of a real call.
func sampleRows(b *testing.B) (call, outcome journal.Row) {
	s := stationtest.New(b)
	ticket, err := s.Gate.Begin(b.Context(), shellAction("go test ./internal/... -run TestSomething -count=1"))
	must(b, err)
	ticket.Finish(journal.Outcome{Result: journal.Success})
	must(b, s.Journal.Flush(b.Context()))
	rows, err := s.Journal.Rows(b.Context(), 0, 2)
	must(b, err)
	return rows[0], rows[1]
}

type simulated struct {
	*fleet.Puppet
	call, outcome, last journal.Row
	sent                int // events, since the last report
}

func each(hosts []*simulated, work func(*simulated) error) (wait func() error) {
	var working errgroup.Group
	for _, h := range hosts {
		working.Go(func() error { return work(h) })
	}
	return working.Wait
}

// keepUp sends what has become due, at a real host's pace.
func (h *simulated) keepUp(b *testing.B, began time.Time, perSecond float64) error {
	for time.Sleep(rand.N(fleet.EvidenceRest)); ; {
		elapsed := min(time.Since(began), *benchSpan)
		if err := h.send(b, int(elapsed.Seconds()*perSecond)-h.sent); err != nil || elapsed == *benchSpan {
			return err
		}
		time.Sleep(fleet.EvidenceRest)
	}
}

func (h *simulated) send(b *testing.B, events int) error {
	var rows []journal.Row
	for range events {
		call, outcome := h.call, h.outcome
		call.Time = time.Now().UnixMicro()
		call = call.After(h.ID, h.last)
		outcome.Time, outcome.Action = call.Time, call.Seq
		h.last = outcome.After(h.ID, call)
		rows = append(rows, call, h.last)
	}
	h.sent += events
	for batch := range slices.Chunk(rows, journal.MaxImport) {
		if err := h.SendRows(b.Context(), batch); err != nil {
			return err
		}
	}
	return nil
}

func reportRate(b *testing.B, hosts []*simulated, began time.Time) {
	events := 0
	for _, h := range hosts {
		events, h.sent = events+h.sent, 0
	}
	b.ReportMetric(float64(events)/time.Since(began).Seconds(), "events/s")
}

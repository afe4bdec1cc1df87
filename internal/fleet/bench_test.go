package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	psutil "github.com/shirou/gopsutil/v4/process"

	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
)

var (
	benchHosts = flag.Int("hosts", 500, "how many hosts BenchmarkFleet simulates")
	benchRate  = flag.Int("rate", 8000, "how many events a second they make between them")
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
		hosts[i] = &simulated{Puppet: newPuppet(b, f, fmt.Sprint("host", i), compile), action: call, outcome: outcome}
		hosts[i].more = hosts[i].SendJournal(hosts[i].rowsAfter)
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
	taken := func() (events int64) {
		for _, host := range f.Fleet.Hosts() {
			events += host.Evidence / 2
		}
		return events
	}
	var made atomic.Int64
	catchUp := func() {
		for taken() < made.Load() {
			time.Sleep(5 * time.Millisecond)
		}
		must(b, f.Journal.Flush(b.Context()))
	}
	// The rate is what the station has committed while the hosts went on making events, from the second second on.
	b.Run("steady", func(b *testing.B) {
		began, perHost, cpu := time.Now(), float64(*benchRate)/float64(len(hosts)), cpuTime(b)
		var working sync.WaitGroup
		for _, h := range hosts {
			working.Go(func() { made.Add(h.keepUp(began, perHost)) })
		}
		working.Go(func() {
			time.Sleep(*benchSpan / 2)
			b.ReportMetric(float64(change().Milliseconds()), "policy-ms")
		})
		time.Sleep(time.Second)
		warm, before := time.Now(), taken()
		time.Sleep(*benchSpan - time.Since(began))
		b.ReportMetric(float64(taken()-before)/time.Since(warm).Seconds(), "events/s")
		working.Wait()
		catchUp()
		b.ReportMetric(float64((time.Since(began) - *benchSpan).Milliseconds()), "behind-ms")
		b.ReportMetric((cpuTime(b)-cpu)*1e6/float64(made.Load()), "cpu-µs/event")
	})
	b.Run("backlog", func(b *testing.B) {
		each := int(benchSpan.Seconds()) * *benchRate / len(hosts)
		for _, h := range hosts {
			h.call(each)
		}
		events, began, cpu := float64(each*len(hosts)), time.Now(), cpuTime(b)
		made.Add(int64(events))
		for _, h := range hosts {
			h.more()
		}
		b.ReportMetric(float64(change().Milliseconds()), "policy-ms")
		catchUp()
		b.ReportMetric(events/time.Since(began).Seconds(), "events/s")
		b.ReportMetric((cpuTime(b)-cpu)*1e6/events, "cpu-µs/event")
	})
	for _, h := range hosts {
		if have, err := f.Journal.Imported(b.Context(), h.ID); err != nil || have != h.last.Seq {
			b.Fatalf("the station has %d of %d rows: %v", have, h.last.Seq, err)
		}
	}
}

// cpuTime is this process's, in seconds: that of the station, its NATS server and the hosts.
func cpuTime(b *testing.B) float64 {
	self, err := psutil.NewProcess(int32(os.Getpid()))
	must(b, err)
	times, err := self.Times()
	must(b, err)
	return times.User + times.System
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
	action, outcome journal.Row
	more            func()

	mu      sync.Mutex
	last    journal.Row
	waiting []journal.Row
}

// keepUp makes events as they become due, and returns how many.
func (h *simulated) keepUp(began time.Time, perSecond float64) int64 {
	made := 0
	for time.Sleep(rand.N(fleet.EvidenceRest)); ; time.Sleep(fleet.EvidenceRest / 2) {
		elapsed := min(time.Since(began), *benchSpan)
		due := int(elapsed.Seconds() * perSecond)
		h.call(due - made)
		h.more()
		if made = due; elapsed == *benchSpan {
			return int64(made)
		}
	}
}

func (h *simulated) call(times int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for range times {
		action, outcome := h.action, h.outcome
		action.Time = time.Now().UnixMicro()
		action = action.After(h.ID, h.last)
		outcome.Time, outcome.Action = action.Time, action.Seq
		h.last = outcome.After(h.ID, action)
		h.waiting = append(h.waiting, action, h.last)
	}
}

func (h *simulated) rowsAfter(have int64) []journal.Row {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.waiting) > 0 && h.waiting[0].Seq <= have {
		h.waiting = h.waiting[1:]
	}
	return h.waiting[:min(len(h.waiting), journal.MaxImport)]
}

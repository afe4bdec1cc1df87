// Command journal times the pages that read a long journal, and a call during an expiry.
// Run it in the repository: go run ./internal/bench/journal
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"interlock/internal/account"
	"interlock/internal/bench/rig"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/station"
)

type options struct {
	history rig.History
	runs    int
	dir     string
	verify  bool
}

func main() {
	o := options{history: rig.History{Days: 90}}
	flag.IntVar(&o.history.Calls, "calls", 10_000_000, "calls in the journal; a million take about 900 MB")
	flag.IntVar(&o.history.Identities, "identities", 10_000, "servers and skills that they use")
	flag.IntVar(&o.runs, "n", 11, "runs of each case")
	flag.StringVar(&o.dir, "keep", "", "keep the station in this folder, and use it again if it is there")
	flag.BoolVar(&o.verify, "verify", false, "time `journal verify` too")
	flag.Parse()
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "bench"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(o.dir)) }()
	}
	r, err := rig.New(o.dir, "journal")
	if err != nil {
		return err
	}
	s, err := station.Open(ctx, r.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if len(s.Settings.View().Projects) == 0 {
		if err := build(ctx, s, o.history); err != nil {
			return err
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "CASE\tFIRST\tMEDIAN\tWORST") // Flush reports a failure
	show := func(name string, times []time.Duration) {
		first := times[0]
		slices.Sort(times)
		_, _ = fmt.Fprintf(table, "%s\t%.1f ms\t%.1f ms\t%.1f ms\n", name, ms(first), ms(times[len(times)/2]), ms(times[len(times)-1]))
	}
	if err := errors.Join(timePages(ctx, s, o.runs, show), timeExpiry(ctx, s, o.history.Days, show)); err != nil {
		return err
	}
	if o.verify {
		began := time.Now()
		if check, err := s.Journal.Verify(ctx, nil); err != nil || len(check.Problems) > 0 {
			return errors.Join(err, fmt.Errorf("verify found %q", check.Problems))
		}
		show("Verify", []time.Duration{time.Since(began)})
	}
	return table.Flush()
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func build(ctx context.Context, s *station.Station, history rig.History) error {
	if err := s.Accounts.AddUser(ctx, account.System, account.NewUser{Name: user, Role: account.Admin, Password: password}); err != nil {
		return err
	}
	for i := range 20 {
		folder := filepath.Join(s.Machine.Home, "project"+strconv.Itoa(i))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		project, err := s.Settings.AddProject(ctx, account.System, filepath.Base(folder), folder)
		if err != nil {
			return err
		}
		history.Projects = append(history.Projects, project.ID)
	}
	began := time.Now()
	defer fmt.Fprintln(os.Stderr)
	return history.Record(ctx, s.Journal, func(calls int) {
		fmt.Fprintf(os.Stderr, "\r%d calls in %s ", calls, time.Since(began).Round(time.Second))
	})
}

// timeExpiry times appends, first alone and then while the oldest day of calls expires.
func timeExpiry(ctx context.Context, s *station.Station, days int, show func(string, []time.Duration)) error {
	appendWhile := func(name string, work func() error) error {
		done := make(chan error, 1)
		go func() { done <- work() }()
		var times []time.Duration
		for len(times) == 0 || len(done) == 0 {
			began := time.Now()
			if _, err := s.Journal.Append(ctx, journal.Event{Area: journal.AreaAgent, Kind: journal.KindCall, Name: "ls", Decision: policy.Allow}); err != nil {
				return errors.Join(err, <-done)
			}
			times = append(times, time.Since(began))
			time.Sleep(time.Millisecond)
		}
		show(name, times)
		return <-done
	}
	storage, err := s.Journal.Storage(ctx)
	if err != nil {
		return err
	}
	oldest := slices.MaxFunc([]time.Time{time.Now().AddDate(0, 0, -days), storage.Expired}, time.Time.Compare)
	return errors.Join(
		appendWhile("A call's row", func() error { time.Sleep(time.Second); return nil }),
		appendWhile("A call's row, during an expiry", func() error {
			return s.Journal.Expire(ctx, journal.Retention{Detail: oldest.AddDate(0, 0, 1), Bytes: math.MaxInt64})
		}))
}

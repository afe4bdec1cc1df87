package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"interlock/internal/account"
	"interlock/internal/bench/rig"
	"interlock/internal/journal"
	"interlock/internal/station"
)

// bench is one station under measurement.
type bench struct {
	options
	*rig.Rig
	size   size
	server rig.Server
	pages  string // the server's address
	proof  string
	client http.Client

	values   map[string]string // of the steps' variables
	behind   sync.WaitGroup
	results  results
	coverage *coverage

	mu       sync.Mutex
	failures []error
}

func (b *bench) isLarge() bool { return b.size == b.large }

func (b *bench) measure(ctx context.Context, programs, dir string) (err error) {
	if b.Rig, err = rig.New(filepath.Dir(dir), filepath.Base(dir)); err != nil {
		return err
	}
	b.Programs, b.Project = programs, filepath.Join(b.Machine.Home, "project0")
	var isNew bool
	err = b.Prepare(ctx, 0, func(s *station.Station) error {
		b.coverage = newCoverage(s)
		b.values = map[string]string{"host": s.Store.Host, "home": b.Machine.Home, "programs": programs, "password": password}
		b.values["month"] = string(journal.MonthOf(time.Now()).Plus(-1))
		users, err := s.Accounts.Users(ctx, account.System)
		if isNew = len(users) == 0; err != nil || !isNew {
			return err
		}
		return b.size.stock(ctx, s)
	})
	if err != nil {
		return err
	}
	if b.server, err = b.Serve(ctx); err != nil {
		return err
	}
	if err := errors.Join(b.play(ctx, isNew), b.server.Stop()); err != nil {
		return err
	}
	for range b.rounds {
		if err := b.timeStart(ctx); err != nil {
			return err
		}
	}
	if !b.slow || !b.isLarge() {
		return nil
	}
	return b.Prepare(ctx, 0, func(s *station.Station) error {
		return timeExpiry(ctx, s, func(name string, times []time.Duration) {
			for _, took := range times {
				b.results.add(name, sample{wall: took})
			}
		})
	})
}

// play runs the script against the running server.
func (b *bench) play(ctx context.Context, isNew bool) error {
	stop, err := b.connect()
	if err != nil {
		return err
	}
	defer stop()
	steps := script()
	for round := range 1 + b.rounds {
		if err := b.newRound(); err != nil {
			return err
		}
		for _, s := range steps {
			switch untimed := s.section == beforeSection || s.section == largeSection; {
			case s.section == excusesSection || untimed != (round == 0):
			case s.section == largeSection && (!isNew || !b.isLarge()):
			case !untimed && b.only != nil && !b.only.MatchString(s.section):
			case s.manner == "slow" && b.isLarge() && (!b.slow || round != 1):
			default:
				b.take(ctx, s, !untimed)
			}
		}
		if b.behind.Wait(); len(b.failures) > 0 {
			return nil
		}
	}
	if b.only != nil || b.isLarge() {
		return nil
	}
	return b.checkCoverage(ctx, steps)
}

// newRound gives the steps a name, a folder and a port that no earlier round has used.
func (b *bench) newRound() error {
	b.values["n"] = strconv.FormatInt(time.Now().UnixMicro(), 36)
	b.values["tmp"] = filepath.Join(b.Programs, b.values["n"])
	address, err := rig.FreeAddress()
	if err != nil {
		return err
	}
	b.values["free"] = strconv.Itoa(address.Port)
	return os.MkdirAll(filepath.Join(b.values["tmp"], "folder"), 0o700)
}

func (b *bench) take(ctx context.Context, s step, timed bool) {
	for i := range s.times {
		b.values["i"] = strconv.Itoa(i)
		what, want := b.expand(s.what), regexp.MustCompile("(?s)"+b.expand(s.want))
		if s.manner == "behind" {
			endpoint := b.values["url"]
			b.behind.Go(func() {
				reply, err := callTool(ctx, endpoint, what)
				b.check(s, want, reply, err)
			})
			return
		}
		quiet, began := b.settle(), time.Now()
		reply, own, err := b.do(ctx, s.verb, what)
		for s.manner == "until" && err == nil && !want.MatchString(reply) && time.Since(began) < time.Minute {
			reply, own, err = b.do(ctx, s.verb, what)
		}
		took := sample{wall: time.Since(began), cpu: own + b.usage().cpu - quiet}
		for i, value := range b.check(s, want, reply, err) {
			if name := want.SubexpNames()[i]; name != "" {
				b.values[name] = html.UnescapeString(value)
			}
		}
		if timed && s.verb != "write" && s.manner != "until" && s.manner != "again" {
			took.after = own + b.settle() - quiet - took.cpu
			b.results.add(s.String(), took)
		}
	}
}

func (b *bench) expand(text string) string {
	for name, value := range b.values {
		text = strings.NewReplacer("{"+name+"}", value, "{"+name+":query}", url.QueryEscape(value)).Replace(text)
	}
	return text
}

// check returns what the step's pattern finds in the reply.
func (b *bench) check(s step, want *regexp.Regexp, reply string, err error) []string {
	found := want.FindStringSubmatch(reply)
	if err == nil && found == nil {
		err = fmt.Errorf("the reply lacks %s: %s", want, gist(reply))
	}
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.failures = append(b.failures, fmt.Errorf("%s: %s: %w", filepath.Base(filepath.Dir(b.Data)), s, err))
	}
	return found
}

// timeStart times a new server until it has started a connected server, and answered a call of that one's tool.
func (b *bench) timeStart(ctx context.Context) (err error) {
	began := time.Now()
	b.server, err = b.ServeUntil(ctx, func() error {
		reply, err := callTool(ctx, b.values["url"], `echo__echo {"text":"awake"}`)
		if err == nil && reply != "awake" {
			err = fmt.Errorf("the first call was answered with %q", reply)
		}
		return err
	})
	if err != nil {
		return err
	}
	took := sample{wall: time.Since(began), cpu: b.usage().cpu}
	took.after = b.settle() - took.cpu
	b.results.add("start-up to the first answered call", took)
	return b.server.Stop()
}

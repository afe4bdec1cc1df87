package fleet_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/embedded"
	"interlock/internal/journal"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

// patiently is eventually for what a cluster's elections may delay.
func patiently(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (f folder) open(t *testing.T) *station.Station {
	t.Helper()
	return stationtest.Open(t, f.config())
}

func (f folder) serve(t *testing.T) *station.Station {
	t.Helper()
	s := f.open(t)
	s.Fleet.Start(fleet.Runtime{StartServer: embedded.Start})
	return s
}

// chaos is a station and two hosts, each a process.
type chaos struct {
	t         *testing.T
	station   folder
	hosts     []folder
	processes []*process // the station's first
	cables    []*cable
}

// newChaos joins two hosts to the station that s has open, and starts all three.
func newChaos(t *testing.T, at folder, s *station.Station, cables ...*cable) *chaos {
	t.Helper()
	c := &chaos{t: t, station: at, cables: cables, hosts: []folder{folder(t.TempDir()), folder(t.TempDir())}}
	for i, host := range c.hosts {
		invitation, err := s.Fleet.Invite(t.Context(), admin)
		must(t, err)
		h := host.open(t)
		must(t, h.Fleet.Join(t.Context(), fleet.Joining{Invitation: invitation.Text, Name: fmt.Sprint("host", i), Choices: fleet.Choices{Accepts: fleet.Accepts{Tasks: true}}}))
		giveTask(t, s, h, host)
		must(t, h.Close())
	}
	must(t, s.Close())
	c.processes = []*process{startProcess(t, roleStation, string(at))}
	for _, host := range c.hosts {
		c.processes = append(c.processes, startProcess(t, roleHost, string(host)))
	}
	return c
}

// shake kills each process and pulls each cable, in a random order. Each blow comes
// at a random moment after messages have flowed again.
func (c *chaos) shake(rounds int, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	pause := func() { time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond) }
	var blows []func()
	for range rounds {
		for _, p := range c.processes {
			blows = append(blows, func() { p.kill(); pause(); p.start() })
		}
		blows = append(blows, func() {
			for _, pulled := range []bool{true, false} {
				for _, cable := range c.cables {
					cable.pull(pulled)
				}
				pause()
			}
		})
	}
	// The worst moment is while a message runs.
	for _, p := range c.processes[:2] {
		blows = append(blows, func() { c.awaitTask(0); p.kill(); p.start() }, func() { c.awaitTask(0); pause(); p.kill(); p.start() })
	}
	for _, i := range random.Perm(len(blows)) {
		c.awaitFlow()
		pause()
		blows[i]()
	}
}

// awaitFlow returns once a Task's message has ended, and the next was sent.
func (c *chaos) awaitFlow() {
	before := len(c.station.lines(sentFile))
	patiently(c.t, "messages flow", func() bool { return !chaosRunsTasks || len(c.station.lines(sentFile)) > before })
}

// settle lets everything arrive, ends the processes and checks what they leave.
func (c *chaos) settle() {
	t, all := c.t, append([]folder{c.station}, c.hosts...)
	var opened []*station.Station
	for _, at := range all {
		at.note(enoughFile, "yes")
		patiently(t, "a process is idle", func() bool { return len(at.lines(idleFile)) > 0 })
		s, err := station.OpenExisting(t.Context(), at.config())
		must(t, err)
		defer func() { must(t, s.Close()) }()
		opened = append(opened, s)
	}
	c.checkTasks(opened[0])
	for _, host := range opened[1:] {
		patiently(t, "a host and the station agree", func() bool {
			theirs, err := host.Store.Read.SettingsInForce(t.Context())
			must(t, err)
			last, err := host.Journal.LastSeq(t.Context())
			must(t, err)
			have, err := opened[0].Journal.Imported(t.Context(), host.Store.Host)
			must(t, err)
			return theirs.Revision == opened[0].Settings.View().Revision && have == last
		})
	}
	for _, p := range c.processes {
		p.kill()
	}
	for i, at := range c.hosts {
		c.checkEvents(opened[0], opened[1+i], at)
	}
	verified, err := opened[0].Journal.Verify(t.Context(), nil)
	if must(t, err); len(verified.Problems) > 0 {
		t.Errorf("the station's journal: %q", verified.Problems)
	}
}

func (c *chaos) checkEvents(s, host *station.Station, at folder) {
	summary := func(of *station.Station) (lines []string) {
		for _, e := range events(c.t, of, journal.Filter{Host: host.Store.Host}) {
			lines = append(lines, fmt.Sprint(e.Seq, " ", e.Result, " ", e.Preview))
		}
		return lines
	}
	if got, want := summary(s), summary(host); !slices.Equal(got, want) {
		c.t.Errorf("the station has %d events of a host that has %d, and lacks %q", len(got), len(want),
			slices.DeleteFunc(slices.Clone(want), func(line string) bool { return slices.Contains(got, line) }))
	}
	times := map[string]int{}
	for _, e := range events(c.t, s, journal.Filter{Host: host.Store.Host, Kind: journal.KindCall}) {
		times[e.Preview]++
	}
	admitted := at.lines(admittedFile)
	for _, line := range admitted {
		if times[line] != 1 {
			c.t.Errorf("the station has %q %d times", line, times[line])
		}
	}
	if c.t.Logf("%d calls", len(admitted)); len(admitted) == 0 {
		c.t.Error("a host made no call")
	}
}

// revoke checks that a revoked host gets neither in nor its rows across, while the other does.
func (c *chaos) revoke() {
	t := c.t
	s, revoked, kept := c.station.serve(t), c.hosts[0].serve(t), c.hosts[1].serve(t)
	patiently(t, "both are online", func() bool { return s.Fleet.Online(revoked.Store.Host) && s.Fleet.Online(kept.Store.Host) })
	must(t, s.Fleet.Revoke(t.Context(), admin, revoked.Store.Host))
	must(t, act(t, revoked, "make afterwards"))
	must(t, act(t, kept, "make afterwards"))
	patiently(t, "it is told", func() bool { return strings.Contains(revoked.Fleet.Link().Problem, "revoked") })
	must(t, revoked.Close())
	again, learnt := c.hosts[0].open(t), atomic.Bool{}
	again.Fleet.WhenRevoked(func(context.Context) error { learnt.Store(true); return nil })
	again.Fleet.Start(fleet.Runtime{})
	patiently(t, "it learns from being refused", learnt.Load)
	patiently(t, "its credential is refused", func() bool { return strings.Contains(again.Fleet.Link().Problem, "The link refuses") })
	var got []journal.Entry
	patiently(t, "the other's call arrives", func() bool { got = events(t, s, journal.Filter{Text: "afterwards"}); return len(got) > 0 })
	if len(got) != 1 || got[0].Host != kept.Store.Host {
		t.Errorf("after the revocation the station took %+v", got)
	}
}

func TestKillsAndCutsLoseNoEventAndRunNoMessageTwice(t *testing.T) {
	t.Parallel()
	at, listen := folder(t.TempDir()), fmt.Sprint("127.0.0.1:", stationtest.FreePort(t))
	s, cable := at.serve(t), newCable(t, listen)
	_, err := s.Fleet.TurnOn(t.Context(), admin, fleet.Options{Listen: listen, Advertise: cable.address})
	must(t, err)
	c := newChaos(t, at, s, cable)
	c.shake(2, 1)
	c.settle()
	c.revoke()
}

func TestTheSameOnAClusterThatLosesANode(t *testing.T) {
	t.Parallel()
	at := folder(t.TempDir())
	s := at.serve(t)
	accounts, err := s.Fleet.ClusterConfig(t.Context(), admin)
	must(t, err)
	nats := newCluster(t, 3, accounts)
	patiently(t, "the cluster has formed", func() bool {
		_, err := s.Fleet.TurnOn(t.Context(), admin, nats.options)
		return err == nil
	})
	stream, err := s.Fleet.ReportStream(t.Context())
	must(t, err)
	leader := stream.CachedInfo().Cluster.Leader
	c := newChaos(t, at, s, nats.cables...)
	c.shake(1, 2)
	c.awaitFlow()
	nats.nodes[slices.Index([]string{"n0", "n1", "n2"}, leader)].kill() // for good
	c.shake(1, 3)
	c.settle()
	c.revoke()
}

func TestAServerThatAllowsLargeMessagesStoresNoLargeReport(t *testing.T) {
	t.Parallel()
	s := folder(t.TempDir()).serve(t)
	accounts, err := s.Fleet.ClusterConfig(t.Context(), admin)
	must(t, err)
	options := newCluster(t, 1, accounts+"max_payload: 16MB\n").options
	patiently(t, "the server is up", func() bool { _, err := s.Fleet.TurnOn(t.Context(), admin, options); return err == nil })
	invitation, err := s.Fleet.Invite(t.Context(), admin)
	must(t, err)
	p, err := s.Fleet.NewPuppet(t.Context(), invitation.Text, "laptop", nil)
	must(t, err)
	defer p.Close()
	reply, err := p.Conn.Request("interlock.report."+p.Key+".link.asks", make([]byte, 9<<20), time.Minute)
	if must(t, err); !strings.Contains(string(reply.Data), "exceeds maximum") {
		t.Errorf("a report that no pull has room for: %s", reply.Data)
	}
}

func TestAServerThatIsNotSetUpIsRefused(t *testing.T) {
	t.Parallel()
	s := folder(t.TempDir()).serve(t)
	accounts, err := s.Fleet.ClusterConfig(t.Context(), admin)
	must(t, err)
	withoutCallout, _, _ := strings.Cut(accounts, "authorization")
	for config, words := range map[string]string{
		"":             "does not know this station",
		withoutCallout: "does not ask this station who may connect",
		accounts + "jetstream { strict: false }\n":             "strict: true",
		accounts + "max_payload: 512KB\n":                      "max_payload must be",
		strings.Replace(accounts, "jetstream: enabled", "", 1): "It needs JetStream",
	} {
		options := newCluster(t, 1, config).options
		patiently(t, "the server is up", func() bool {
			_, err = s.Fleet.TurnOn(t.Context(), admin, options)
			return !fault.Is(err, fault.Unavailable)
		})
		wantFault(t, err, fault.Invalid, words)
		if config != withoutCallout {
			continue
		}
		options.CA = writeCertificate(t, t.TempDir())
		_, err = s.Fleet.TurnOn(t.Context(), admin, options)
		if wantFault(t, err, fault.Unavailable, "certificate"); s.Fleet.Link().On {
			t.Error("the link is on")
		}
	}
}

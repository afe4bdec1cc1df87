package fleet_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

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

func newPuppet(t testing.TB, f *fleettest.Fleet, name string, apply func(settings.Shared) error) *fleet.Puppet {
	t.Helper()
	if apply == nil {
		apply = func(settings.Shared) error { return nil }
	}
	p, err := f.Fleet.NewPuppet(t.Context(), f.Invite(t), name, apply)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// problemOf returns the message of the host's problem of that kind, if it has one.
func problemOf(t *testing.T, f *fleettest.Fleet, name string, kind fleet.ProblemKind) string {
	t.Helper()
	host, err := f.Fleet.Host(name)
	must(t, err)
	if i := slices.IndexFunc(host.Problems, func(p fleet.Problem) bool { return p.Kind == kind }); i >= 0 {
		return host.Problems[i].Message
	}
	return ""
}

func TestAFaultyHostIsReportedAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	sound, ctx := f.Join(t, "sound"), t.Context()
	wantProblem := func(name string, kind fleet.ProblemKind, words string) {
		t.Helper()
		eventually(t, name+" is reported with "+words, func() bool {
			return strings.Contains(problemOf(t, f, name, kind), words) &&
				len(events(t, f.Station, journal.Filter{Kind: journal.KindObservation, Name: name, Text: words})) == 1
		})
	}

	slow := newPuppet(t, f, "slow", nil)
	slow.Hello.Skew = -3 * time.Hour
	must(t, slow.Begin(ctx))
	wantProblem("slow", fleet.ProblemClock, "3 hours behind")
	must(t, slow.ShowAsks(ctx, f.Fleet, gate.Ask{ID: "1", Expires: time.Now().Add(slow.Hello.Skew + time.Hour)}))
	if left := time.Until(stationtest.NextAsk(t, f.Station).Expires); left.Round(30*time.Minute) != time.Hour {
		t.Errorf("its Ask has %v left", left)
	}
	slow.Hello.Skew = 0
	if must(t, slow.Beat(ctx)); problemOf(t, f, "slow", fleet.ProblemClock) != "" {
		t.Error("a clock that was set is still a problem")
	}

	older := newPuppet(t, f, "older", func(settings.Shared) error { return fault.New(fault.Conflict, "Cannot read it.") })
	older.Hello.Version = "v0.0.1"
	must(t, older.Begin(ctx))
	wantProblem("older", fleet.ProblemVersion, "runs Interlock v0.0.1")
	wantProblem("older", fleet.ProblemSettings, "has not applied revision 0 of the settings. Cannot read it.")
	if host, _ := f.Fleet.Host("older"); host.Settings.Stage() != fleet.Sent {
		t.Errorf("its settings are %s", host.Settings.Stage())
	}

	ancient := newPuppet(t, f, "ancient", nil)
	ancient.Hello.Protocol--
	wantFault(t, ancient.Begin(ctx), fault.Conflict, "Update ancient.")
	wantProblem("ancient", fleet.ProblemVersion, "version 1 of the link, which cannot talk")
	wantFault(t, f.Fleet.Reach(ancient.ID), fault.Unavailable, "runs a version of Interlock that cannot talk")

	garbled := newPuppet(t, f, "garbled", nil)
	forged := journal.Row{Body: `{"area":"agent","kind":"call"}`}.After(sound.ID, journal.Row{})
	garbled.SendJournal(func(int64) []journal.Row { return []journal.Row{forged} })
	must(t, garbled.Begin(ctx))
	must(t, garbled.Post(ctx, "link.asks", `{"asks":7}`))
	wantProblem("garbled", fleet.ProblemState, "on the link could not be read")
	for _, operation := range []string{"link.evidence", "link.asks", "link.beat", "link.part", "link.hello", "no such thing"} {
		for _, body := range []string{"", "{", `[1]`, "\xff\x00", `{"rows":7,"asks":7,"micros":"x","protocol":"1"}`} {
			if garbled.Send(ctx, operation, body) == nil && operation != "link.hello" {
				t.Errorf("%s took %q", operation, body)
			}
		}
	}
	must(t, garbled.Conn.Publish("interlock.from."+garbled.Key, []byte("no headers")))
	wantProblem("garbled", fleet.ProblemMessage, "that could not be read")
	wantProblem("garbled", fleet.ProblemEvidence, "does not continue")
	wantFault(t, garbled.Send(ctx, "link.asks", strings.Repeat(" ", fleet.MaxToStation+1)), fault.Limit, "limit of 64 MiB")

	govern(t, f.Station, "make", policy.Deny)
	sound.Sync()
	if act(t, sound.Station, "make") == nil || len(sound.Seen().Problems) > 0 {
		t.Errorf("the sound host is %+v", sound.Seen())
	}
	sound.Sync()
}

func TestAHostThatWasPutBackIsReported(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	host, earlier := f.Join(t, "laptop"), filepath.Join(t.TempDir(), "earlier")
	host.Stop()
	must(t, os.CopyFS(earlier, os.DirFS(host.Data)))
	host.Start()
	for range 10 {
		must(t, act(t, host.Station, "make"))
	}
	host.Sync()
	host.Stop()
	database := func(folder string) string { return filepath.Join(folder, "interlock.db") }
	must(t, os.Rename(database(earlier), database(host.Data)))
	host.Computer.Start()
	eventually(t, "it is reported", func() bool { return strings.Contains(problemOf(t, f, "laptop", fleet.ProblemEvidence), "put back") })
}

func TestAHostSpeaksAndListensOnlyAsItself(t *testing.T) {
	t.Parallel()
	var asked list
	f := fleettest.New(t, func(s *station.Station) {
		who.Handle(s.Fleet, func(_ context.Context, _, in string) (string, error) { asked.add(in); return in, nil })
	})
	p, other := newPuppet(t, f, "one", nil), newPuppet(t, f, "other", nil)
	must(t, errors.Join(p.Begin(t.Context()), other.Begin(t.Context())))
	wantRefusal := func(subject string, err error) {
		t.Helper()
		must(t, errors.Join(err, p.Conn.Flush()))
		eventually(t, subject+" is refused", func() bool { return len(p.Errors) > 0 })
		if err := <-p.Errors; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%s: %v", subject, err)
		}
	}
	for _, subject := range []string{"interlock.from." + other.Key, "interlock.to." + other.Key, "interlock.report." + other.Key + ".link.evidence",
		"interlock.report." + p.Key + ".made-up", "interlock.errand." + p.Key, "$JS.API.INFO", "$JS.API.CONSUMER.MSG.NEXT.INTERLOCK_REPORTS.station", "$SYS.REQ.USER.AUTH"} {
		wantRefusal(subject, p.Conn.Publish(subject, nil))
	}
	for _, subject := range []string{">", "interlock.to.*", "interlock.report.>", "interlock.errand.>", "interlock.from." + other.Key, "interlock.reply." + other.Key + ".>", "_INBOX.>", "$SYS.REQ.USER.AUTH"} {
		_, err := p.Conn.SubscribeSync(subject)
		wantRefusal(subject, err)
	}

	wantRefusal("an answer into JetStream's API", p.Conn.PublishRequest("interlock.report."+p.Key+".link.asks", "$JS.API.STREAM.PURGE.INTERLOCK_REPORTS", nil))

	// The station does not answer into another's inbox.
	inbox, err := other.Conn.SubscribeSync("interlock.reply." + other.Key + ".planted")
	must(t, errors.Join(err, other.Conn.Flush()))
	request := p.Message(who.Name, `"planted"`)
	request.Reply = inbox.Subject
	must(t, p.Conn.PublishMsg(request))
	asked.await(t, "planted")
	must(t, errors.Join(p.Beat(t.Context()), other.Beat(t.Context())))
	if message, err := inbox.NextMsg(100 * time.Millisecond); err == nil {
		t.Errorf("the other host got %q", message.Data)
	}

	must(t, f.Fleet.Revoke(t.Context(), admin, "one"))
	eventually(t, "its connection is closed", p.Conn.IsClosed)
	if err := p.Dial(); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("connecting again: %v", err)
	}

	// It may learn that it was revoked, and nothing else.
	must(t, p.Inquire())
	wantRefusal("its own subject", p.Conn.Publish("interlock.from."+p.Key, nil))
	_, err = p.Conn.SubscribeSync("interlock.to." + p.Key)
	wantRefusal("its own subject", err)
	defer other.Conn.Close()
	if err := other.Inquire(); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a host in good standing inquires: %v", err)
	}
}

func TestAnAnswerCoversOnlyWhatThePersonRead(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	p := newPuppet(t, f, "laptop", nil)
	must(t, p.Begin(t.Context()))
	show := func(rule policy.Rule, held int) gate.Ask {
		must(t, p.ShowAsks(t.Context(), f.Fleet, gate.Ask{ID: "1", HostName: "another", Held: held, Always: []policy.Grant{{Category: policy.Shell, Rule: rule}}}))
		return stationtest.NextAsk(t, f.Station)
	}
	read := show(policy.Rule{Name: "make", Decision: policy.Allow}, 1)
	if again := show(read.Always[0].Rule, 2); again.ID != read.ID || again.HostName != "laptop" {
		t.Errorf("the same Ask is now %+v", again)
	}
	show(policy.Rule{Name: "sudo", Decision: policy.Allow}, 1)
	wantFault(t, f.Asks.Answer(t.Context(), admin, read.ID, gate.Always, ""), fault.NotFound, "not waiting")
	for _, rule := range []policy.Rule{{Name: "make", Decision: policy.Allow, SkipPrompt: true}, {Decision: policy.Allow}, {Name: "ls", Decision: policy.Deny}} {
		if ask := show(rule, 1); ask.Always != nil {
			t.Errorf("%+v is offered", rule)
		}
	}
}

func TestASilentHostGoesOffline(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	talking, silent := f.Join(t, "talking"), newPuppet(t, f, "silent", nil)
	since := talking.Seen().OnlineSince
	must(t, errors.Join(silent.Begin(t.Context()), silent.ShowAsks(t.Context(), f.Fleet, gate.Ask{ID: "1"})))
	eventually(t, "it is offline", func() bool { return !f.Fleet.Online(silent.ID) })
	if f.Asks.Count() != 0 || !talking.Seen().OnlineSince.Equal(since) {
		t.Errorf("%d Asks are shown, and the idle host is %+v", f.Asks.Count(), talking.Seen())
	}
}

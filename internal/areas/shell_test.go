//go:build unix

package areas_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// shellBench is a station whose Shell area is open, with one project.
type shellBench struct {
	*station.Station
	t               *testing.T
	project, folder string
}

func newShellBench(t *testing.T, policy string) *shellBench {
	s := stationtest.New(t)
	project, err := s.Settings.AddProject(t.Context(), stationtest.Admin, "app", t.TempDir())
	stationtest.Must(t, err)
	_, err = s.Settings.SetAccess(t.Context(), stationtest.Admin, true)
	stationtest.Must(t, err)
	_, err = s.Settings.SetAreas(t.Context(), stationtest.Admin, true, capability.AreaShell)
	stationtest.Must(t, err)
	_, err = s.Governance.Apply(t.Context(), stationtest.Admin, "", []byte(policy), false)
	stationtest.Must(t, err)
	return &shellBench{s, t, project.ID, s.Settings.View().Folder(project)}
}

// start calls the tool, and delivers what it said.
func (b *shellBench) start(ctx context.Context, line string, seconds int) <-chan string {
	params, err := wire.ParseObject(fmt.Appendf(nil, `{"name":"shell_run","arguments":{"command":%s,"timeout_seconds":%d}}`, wire.Quote(line), seconds))
	stationtest.Must(b.t, err)
	said := make(chan string, 1)
	go func() {
		result, err := b.Areas.Handle(ctx, &wire.Request{Method: wire.CallTool, Params: params, Caller: wire.Caller{Project: b.project, Session: "one"}})
		if err != nil {
			b.t.Error(err)
		}
		said <- mcptest.Said(&wire.Message{Result: result})
	}()
	return said
}

func (b *shellBench) run(line string) string { return <-b.start(b.t.Context(), line, 0) }

func (b *shellBench) answered(line string, choice gate.Choice) {
	said := b.start(b.t.Context(), line, 0)
	stationtest.Must(b.t, b.Asks.Answer(b.t.Context(), stationtest.Admin, stationtest.NextAsk(b.t, b.Station).ID, choice, ""))
	if got := <-said; strings.Contains(got, "Denied by admin") != (choice == gate.Deny) {
		b.t.Errorf("%q, answered %s, gave %q", line, choice, got)
	}
}

func (b *shellBench) calls() []journal.Entry {
	page, err := b.Journal.Query(b.t.Context(), journal.Filter{Kind: journal.KindCall})
	stationtest.Must(b.t, err)
	return page.Entries
}

func TestShellAsksUnlessANamedAllowCoversTheLine(t *testing.T) {
	b := newShellBench(t, "shell: {default: allow, allow: [pwd], deny: [mkdir]}")
	if got := b.run("pwd"); got != b.folder+"\n" {
		t.Errorf("pwd: %q", got)
	}
	if calls := b.calls(); len(calls) != 1 || calls[0].Preview != "pwd" || calls[0].Result != journal.Success || calls[0].PeakMemory == 0 {
		t.Errorf("recorded %+v", calls)
	}
	b.run("pwd; mkdir made")
	b.answered("pwd; touch made", gate.Deny)
	b.answered("> made", gate.Deny)
	// An answer for the session covers the commands that were shown, and no others.
	b.answered("uname", gate.Session)
	b.answered("uname; touch made", gate.Deny)
	if _, err := os.Stat(filepath.Join(b.folder, "made")); err == nil {
		t.Error("a line ran without a yes")
	}
	b.answered("true", gate.Always)
	if got := b.run("true; uname"); strings.HasPrefix(got, "failed") {
		t.Errorf("after the answers: %s", got)
	}
	if b.project = ""; !strings.Contains(b.run("pwd"), "project's endpoint URL") {
		t.Error("it ran with no project")
	}
}

func TestShellOutputIsBoundedAndHoldsNoSecret(t *testing.T) {
	t.Setenv("CLOUD_SETTING", "inherited")
	b := newShellBench(t, "shell: {allow: [printenv, cat, seq, exit]}")
	b.Vault.Remember("correct horse")
	stationtest.Must(t, os.WriteFile(filepath.Join(b.folder, "notes"), []byte("a correct horse \xff"), 0o600))
	for line, want := range map[string]string{
		"printenv CLOUD_SETTING": "failed: It ended with exit status 1.",
		"printenv HOME":          b.Machine.Home,
		"cat notes; cat":         "a [withheld-secret] \uFFFD",
		"seq 100000":             "\n100000\n",
		"seq 1000000":            "The rest of 6888896 bytes",
	} {
		if got := b.run(line); !strings.Contains(got, want) || len(got) > 33<<10 {
			t.Errorf("%s: %d bytes, %.200q", line, len(got), got)
		}
	}
}

func TestShellEndsItsWholeTree(t *testing.T) {
	b := newShellBench(t, "shell: {allow: [sleep, echo, wait]}")
	for end, want := range map[string]journal.Result{"cancel": journal.Cancelled, "limit": journal.Error, "exit": journal.Success} {
		ctx, cancel := context.WithCancel(t.Context())
		line, seconds, child := "sleep 300 & echo $! > "+end, 0, 0
		if end != "exit" {
			line += "; wait"
		}
		if end == "limit" {
			seconds = 1
		}
		said := b.start(ctx, line, seconds)
		stationtest.Eventually(t, "the child runs", func() bool {
			written, _ := os.ReadFile(filepath.Join(b.folder, end))
			child, _ = strconv.Atoi(strings.TrimSpace(string(written)))
			return child != 0
		})
		if end == "cancel" {
			cancel()
		}
		if text := <-said; b.calls()[0].Result != want {
			t.Errorf("%s: %s, recorded as %s", end, text, b.calls()[0].Result)
		}
		cancel()
		stationtest.Eventually(t, "the child has ended", func() bool {
			status, err := (&process.Process{Pid: int32(child)}).Status()
			return err != nil || status[0] == process.Zombie
		})
	}
}

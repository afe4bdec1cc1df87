package task_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/hook/courier"
	"interlock/internal/provider"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
)

var (
	must  = stationtest.Must
	admin = stationtest.Admin
)

// fixture is a station with a project and a Task. Its "claude" is a shell script, which
// can misbehave as the real one will not; internal/e2e runs the real programs.
type fixture struct {
	*station.Station
	t               testing.TB
	folder, project string
	id              string
	environ         []string
}

// scriptedProgram stands in for the copy that hooks run.
type scriptedProgram struct{}

func (scriptedProgram) StableProgram() string { return "interlock" }
func (scriptedProgram) KeepProgram() error    { return nil }

func newFixture(t testing.TB) *fixture {
	f := &fixture{t: t}
	config := stationtest.Config(t)
	config.Machine.Environ = func() []string { return f.environ }
	f.Station = stationtest.Open(t, config)
	f.Runner.Program = scriptedProgram{}
	stop, err := f.Hooks.Listen()
	must(t, err)
	t.Cleanup(stop)
	f.folder = filepath.Dir(f.write("shop/README", ""))
	project, err := f.Settings.AddProject(t.Context(), admin, "shop", f.folder)
	must(t, err)
	f.project = project.ID
	f.id = f.create(task.New{}).ID
	return f
}

func (f *fixture) create(in task.New) task.Task {
	f.t.Helper()
	in.Project, in.Provider = f.project, capability.Claude
	made, err := f.Tasks.Create(f.t.Context(), admin, in)
	must(f.t, err)
	return made
}

func (f *fixture) write(name, content string) string {
	f.t.Helper()
	path := filepath.Join(f.Machine.Home, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f.t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

// script installs the provider. In it, "begin" runs the hook of a session's start, which
// this test program can, "say" streams text and "finish" ends the turn.
func (f *fixture) script(body string) {
	self, err := os.Executable()
	must(f.t, err)
	f.write(".local/bin/claude", `#!/bin/sh
hook() { printf %s "$1" | '`+self+`' hook claude --data '`+f.Data+`'; }
init() { echo '{"type":"system","subtype":"init","session_id":"one"}'; }
begin() { hook '{"hook_event_name":"SessionStart","session_id":"one"}'; init; }
say() { printf '{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"%s"}}}\n' "$1"; }
finish() { echo '{"type":"result"}'; }
await() { until [ -e "$1" ]; do sleep 0.02; done; }
cat >> prompts
`+body+"\n")
}

func (f *fixture) send(out task.Outgoing) task.Message {
	f.t.Helper()
	if out.Task == "" {
		out.Task = f.id
	}
	m, err := f.Tasks.Send(f.t.Context(), admin, out)
	must(f.t, err)
	return m
}

func (f *fixture) until(m task.Message, holds func(task.Message) bool) task.Message {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	for !holds(m) {
		if m.Status.Ended() {
			f.t.Fatalf("it has ended: %+v, %+v", m, m.Cause)
		}
		var err error
		m, err = f.Tasks.Await(ctx, admin, m.ID, m.Version, time.Second)
		must(f.t, err)
	}
	return m
}

func (f *fixture) ended(m task.Message) task.Message {
	f.t.Helper()
	return f.until(m, func(m task.Message) bool { return m.Status.Ended() })
}

func (f *fixture) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.folder, name))
	return string(content)
}

func (f *fixture) conversation(id string) task.Conversation {
	f.t.Helper()
	c, err := f.Tasks.Conversation(f.t.Context(), admin, id, 0)
	must(f.t, err)
	return c
}

func replyOf(m task.Message) string {
	var texts []string
	for _, part := range m.Reply {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "|")
}

func wantCause(t testing.TB, m task.Message, status task.Status, code task.Code, words string) {
	t.Helper()
	if m.Status != status || m.Cause == nil || m.Cause.Code != code || !strings.Contains(m.Cause.Text, words) {
		t.Errorf("it is %s because of %#v, want %s because of %s with %q", m.Status, m.Cause, status, code, words)
	}
}

func TestHooksAndRunsAgreeOnTheVariable(t *testing.T) {
	if courier.TokenVariable != provider.ExecutionVariable {
		t.Error("a hook would look for its run's token in another variable")
	}
}

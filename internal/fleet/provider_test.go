package fleet_test

import (
	"context"
	"os"
	"path/filepath"

	"interlock/internal/station"
)

// scriptedProgram stands in for the copy that hooks run.
type scriptedProgram struct{}

func (scriptedProgram) StableProgram() string { return "interlock" }
func (scriptedProgram) KeepProgram() error    { return nil }

// script installs a shell script as the computer's "claude"; internal/e2e runs the real one. It has
// the message's last line in $message, and has run its first hook, which this test program can.
func script(config station.Config, body string) {
	self, err := os.Executable()
	check(err)
	bin := filepath.Join(config.Machine.Home, ".local", "bin")
	check(os.MkdirAll(bin, 0o700))
	check(os.WriteFile(filepath.Join(bin, "claude"), []byte(`#!/bin/sh
hook() { printf %s "$1" | '`+self+`' hook claude --data '`+config.Data+`'; }
say() { printf '{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"%s"}}}\n' "$1"; }
await() { until [ -e "$1" ]; do sleep 0.02; done; }
message=$(tee prompt | tail -n 1)
[ -n "$message" ] || exit 1
echo "$message" >> `+promptsFile+`
hook '{"hook_event_name":"SessionStart","session_id":"one"}' || exit 1
echo '{"type":"system","subtype":"init","session_id":"one"}'
`+body+`
echo '{"type":"result"}'
`), 0o700))
}

// runTasks does for Tasks what the server does.
func runTasks(s *station.Station) (stop func()) {
	s.Runner.Program = scriptedProgram{}
	stopHooks, err := s.Hooks.Listen()
	check(err)
	stopRuns := s.RunTasks(context.Background())
	return func() {
		stopRuns()
		stopHooks()
	}
}

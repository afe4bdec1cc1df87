package upstream

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/mcptest"
	"interlock/internal/proc"
	"interlock/internal/wire"
)

func TestClientsShareOneProcessWithAMinimalEnvironment(t *testing.T) {
	t.Setenv("OWN_SECRET", "x")
	config := mcptest.Stdio(t, wire.Legacy, "docs")
	config.Env["APPROVED"] = "yes"
	pool := newPool(t)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if _, err := pool.Server(Spec{ID: "id", Config: config}).Call(t.Context(), toolCall("count", "")); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	s := pool.Server(Spec{ID: "id", Config: config})
	if got := textOf(t, s, toolCall("count", "")); got != "21" {
		t.Errorf("the server counted %s calls", got)
	}
	if env := textOf(t, s, toolCall("env", "")); !strings.Contains(env, "APPROVED=yes") || strings.Contains(env, "OWN_SECRET") {
		t.Errorf("the environment is %s", env)
	}
	if process := pool.Process("id"); process.State != Running || process.PID == 0 || process.Usage.Memory == 0 {
		t.Errorf("the process is %+v", process)
	}
	if pool.StopAll(); pool.Status("id").State != Stopped || textOf(t, s, toolCall("count", "")) != "1" {
		t.Error("the server did not start anew after a stop")
	}
	if pool.Retain(nil); failureOf(t, s, toolCall("count", "")).Layer != capability.LayerPolicy {
		t.Error("a server that left the pool started again")
	}
}

func TestDeathDuringACall(t *testing.T) {
	pool := newPool(t)
	var initialized, updates atomic.Int32
	pool.Watch(func(event Event) {
		if event.Listing != nil {
			initialized.Add(1)
		}
	})
	s := pool.Server(Spec{ID: "id", Config: mcptest.Stdio(t, wire.Legacy, "docs")})
	if _, err := s.Subscribe(t.Context(), "test://docs/readme", func(wire.Object) { updates.Add(1) }); err != nil {
		t.Fatal(err)
	}
	failure := failureOf(t, s, toolCall("die", "bad key "+secret))
	if !failure.Unknown || failure.Layer != capability.LayerTransport || !strings.Contains(failure.Message, "exit status 3") || failure.Output != "bad key [secret]" {
		t.Errorf("the failure is %#v", failure)
	}
	if got := textOf(t, s, toolCall("count", "")); got != "1" || s.Status().Restarts != 1 {
		t.Errorf("the next call gave %s, with status %+v", got, s.Status())
	}
	eventually(t, "both starts are reported", func() bool { return initialized.Load() == 2 })
	eventually(t, "the subscription is renewed", func() bool { textOf(t, s, toolCall("touch", "")); return updates.Load() > 0 })
}

func TestBackOff(t *testing.T) {
	flag := filepath.Join(t.TempDir(), "fail")
	if err := os.WriteFile(flag, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := serve(t, mcptest.Quirky(t, mcptest.Quirks{FailIf: flag}))
	if failure := failureOf(t, s, toolCall("raw", "")); failure.Unknown || failure.Layer != capability.LayerInitialization || !strings.Contains(failure.Output, "told to fail") {
		t.Errorf("the failure is %#v", failure)
	}
	s.mu.Lock()
	s.failures = 20
	s.mu.Unlock()
	if err := os.Remove(flag); err != nil {
		t.Fatal(err)
	}
	if failure := failureOf(t, s, toolCall("raw", "")); !strings.Contains(failure.Message, "tried again in") {
		t.Errorf("during the back-off: %v", failure)
	}
	if err := s.Start(t.Context()); err != nil {
		t.Errorf("a deliberate start: %v", err)
	}
}

func TestVerifyPreventsAStart(t *testing.T) {
	s := newPool(t).Server(Spec{Config: mcptest.Stdio(t, wire.Legacy, "docs"), Verify: func() error { return errors.New("it changed") }})
	if failure := failureOf(t, s, toolCall("count", "")); failure.Layer != capability.LayerPolicy || failure.Message != "it changed" {
		t.Errorf("the failure is %#v", failure)
	}
}

func TestOutputIsBoundedAndNeverShowsPartOfASecret(t *testing.T) {
	o := &proc.Tail{Redact: newPool(t).redact}
	for i := range 40_000 {
		_, _ = o.Write([]byte(secret[:i%len(secret)]))
		_, _ = o.Write([]byte(secret[i%len(secret):] + " "))
		if i%997 != 0 {
			continue
		}
		if text := o.Text(); len(text) > 72<<10 || strings.Contains(text, "2") {
			t.Fatalf("after %d writes: %d bytes, starting %.40q", i, len(text), text)
		}
	}
}

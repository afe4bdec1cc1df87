//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
	"interlock/store"
)

// witness is a connected server that remembers every call that reached it.
type witness struct {
	url  string // of the endpoint
	next atomic.Int64

	mu  sync.Mutex
	saw []string
}

func (s *Station) addWitness() *witness {
	s.t.Helper()
	w, server := &witness{url: s.OpenEndpoint()}, mcp.NewServer(&mcp.Implementation{Name: "witness", Version: "1"}, nil)
	type note struct {
		Text string `json:"text"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "note"}, func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, note, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.saw = append(w.saw, in.Text)
		return nil, in, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	s.Run("server", "add", "witness", "--url", mcptest.Remote(s.t, handler).URL)
	s.Run("approve", "mcp", "witness", "--read-only", "note")
	return w
}

// call makes a call that no other equals, and returns what came of it.
func (w *witness) call(t *testing.T) string {
	return mcptest.Dial(t, w.url, wire.Modern).Call("witness__note", fmt.Sprint("call ", w.next.Add(1)))
}

func (w *witness) seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.saw
}

// checkEvidence holds the journal to what the witness saw, and the totals to the journal.
func (s *Station) checkEvidence(w *witness) {
	s.t.Helper()
	s.Run("journal", "verify")
	admitted, used := map[string]int{}, 0
	for _, entry := range s.allCalls() {
		if entry.Decision == policy.Allow && entry.Name == "witness__note" {
			admitted[entry.Preview]++
			if entry.Result.Confirmed() {
				used++
			}
		}
	}
	for _, text := range w.seen() {
		if rows := admitted[`{"text":"`+text+`"}`]; rows != 1 {
			s.t.Errorf("the server saw %q, which has %d rows", text, rows)
		}
	}
	var usage []struct {
		Name  string `json:"name"`
		Calls int    `json:"calls"`
	}
	must(s.t, json.Unmarshal([]byte(s.Run("usage", "--json")), &usage))
	counted := 0
	for _, row := range usage {
		if row.Name == "witness" {
			counted += row.Calls
		}
	}
	if counted != used || used == 0 || used > len(w.seen()) {
		s.t.Errorf("the totals count %d calls, the rows %d, and the server %d", counted, used, len(w.seen()))
	}
	s.t.Logf("the server saw %d calls; %d were admitted, and %d have their outcome", len(w.seen()), len(admitted), used)
}

func (s *Station) allCalls() []journal.Entry {
	s.t.Helper()
	return printed[[]journal.Entry](s, "events", "--kind", "call", "--limit", "1000000")
}

func TestNoCallLosesItsRowInTwoHundredKills(t *testing.T) {
	s := start(t)
	w := s.addWitness()
	s.Stop()
	moments := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		s.Serve()
		load, stop := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		before := len(w.seen())
		for range 6 {
			callers.Go(func() {
				for load.Err() == nil {
					w.call(t)
				}
			})
		}
		callers.Go(func() { // it meets the server, its death or the database that it left
			for load.Err() == nil {
				_, _ = s.shellHook(int(w.next.Add(1)), "git status")
			}
		})
		stationtest.Eventually(t, "calls flow", func() bool { return len(w.seen()) > before })
		time.Sleep(time.Duration(moments.IntN(120_000)) * time.Microsecond) // outcomes follow within 100 ms
		s.Kill()
		stop()
		callers.Wait()
	}
	s.Serve()
	s.checkEvidence(w)
	s.Stop()
	opened, err := store.OpenExisting(t.Context(), s.Data)
	must(t, err)
	must(t, opened.Check(t.Context()))
	must(t, opened.Close())
}

// onSmallDisk has the station's processes find a file system of a few megabytes at its data folder, and returns a path to it.
func (s *Station) onSmallDisk() string {
	s.t.Helper()
	must(s.t, os.Mkdir(s.Data, 0o700))
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=96m,mode=700 tmpfs "$0" && touch "$0/mounted" && exec cat`, s.Data)
	holder.Stderr = s.t.Output()
	input, err := holder.StdinPipe()
	must(s.t, err)
	must(s.t, holder.Start())
	s.t.Cleanup(func() { _, _ = input.Close(), holder.Wait() })
	disk := fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, s.Data)
	stationtest.Eventually(s.t, "the disk is mounted", func() bool { return os.Remove(filepath.Join(disk, "mounted")) == nil })
	s.Program = s.Write("interlock", fmt.Sprintf("#!/bin/sh\nexec nsenter --target %d --user --mount --preserve-credentials %s \"$@\"\n", holder.Process.Pid, binary))
	must(s.t, os.Chmod(s.Program, 0o700))
	return disk
}

func TestAFullDiskLetsNothingRunAndLosesNothing(t *testing.T) {
	s := newStation(t)
	ballast := filepath.Join(s.onSmallDisk(), "ballast")
	s.Setup()
	s.Serve()
	w := s.addWitness()
	fill := func() {
		t.Helper()
		if err := os.WriteFile(ballast, make([]byte, 96<<20), 0o600); err == nil {
			t.Fatal("the disk is not full")
		}
	}
	denied := func() bool {
		answer, err := s.shellHook(int(w.next.Add(1)), "git status")
		must(t, err)
		return strings.Contains(answer, `"deny"`)
	}
	w.call(t)
	fill()
	stationtest.Eventually(t, "a call is refused", func() bool { return strings.Contains(w.call(t), "the disk may be full") })
	stationtest.Eventually(t, "a hook denies", denied)
	if said, err := s.Command("policy", "apply", s.Write("policy.yaml", "shell: deny\n")).CombinedOutput(); err == nil || !strings.Contains(string(said), "is full") {
		t.Errorf("a change on a full disk: %v: %s", err, said)
	}
	s.Run("events", "--limit", "1") // people can still look

	must(t, os.Remove(ballast))
	if said := w.call(t); strings.Contains(said, "failed") || denied() {
		t.Errorf("with room again, a call gives %q", said)
	}
	s.checkEvidence(w)

	s.Stop()
	fill()
	if !denied() {
		t.Error("with the server stopped, a hook allows what it cannot record")
	}
	must(t, os.Remove(ballast))
	s.Serve()
	s.checkEvidence(w)
}

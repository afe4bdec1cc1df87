//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/mcptest"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

const (
	mib       = 1 << 20
	memoryCap = 2048 * mib
	// drillDeadline only tells a hang from a slow machine.
	drillDeadline = 5 * time.Minute
)

// startCapped returns a running station whose every process dies if it wants more than memoryCap.
func startCapped(t *testing.T) *Station {
	t.Helper()
	t.Parallel()
	s := newStation(t)
	s.Program = s.Write("interlock", fmt.Sprintf("#!/bin/sh\nexec prlimit --data=%d %s \"$@\"\n", memoryCap, binary))
	must(t, os.Chmod(s.Program, 0o700))
	s.Setup()
	s.Env = append(s.Env, "INTERLOCK_TOKEN="+s.Token)
	s.Serve()
	server := s.server.Process
	watchdog := time.AfterFunc(drillDeadline, func() { _ = server.Kill() }) // which fails the test when it stops the server
	t.Cleanup(func() { watchdog.Stop() })
	return s
}

func wantPart(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s: %.300q lacks %q", what, got, part)
	}
}

// padded returns start and end with as much filling between them as makes that size.
func padded(start, end string, size int) string {
	return start + strings.Repeat("x", size-len(start)-len(end)) + end
}

// sizedReplies answers a call of the tool "repeat" with a message of exactly as many bytes as its text says.
func sizedReplies(others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     jsontext.Value `json:"id"`
			Params struct {
				Arguments struct {
					Size int `json:"text,string"`
				} `json:"arguments"`
			} `json:"params"`
		}
		if r.Header.Get(wire.HeaderName) != "repeat" || json.UnmarshalRead(r.Body, &call) != nil {
			others.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		start := `{"jsonrpc":"2.0","id":` + string(call.ID) + `,"result":{"resultType":"complete","content":[{"type":"text","text":"`
		_, _ = fmt.Fprint(w, padded(start, `the end"}]}}`, call.Params.Arguments.Size)) // Interlock hangs up on one that is too long
	})
}

func TestTheEndpointAtAndPastItsLimits(t *testing.T) {
	s := startCapped(t)
	local := mcptest.Stdio(t, wire.Modern, "local")
	url := s.connect("local", append([]string{"--", local.Command}, local.Args...)...)
	s.Run("server", "add", "far", "--url", mcptest.Remote(t, sizedReplies(mcptest.Handler(wire.Modern, "far"))).URL)
	s.Run("approve", "mcp", "far")
	c := mcptest.Dial(t, url, wire.Modern)
	refused := func(said, limit string) {
		t.Helper()
		wantPart(t, "past the limit", said, limit)
		wantPart(t, "after "+limit, c.Call("far__repeat", "200"), "the end")
	}

	if env := c.Call("local__env", ""); !strings.Contains(env, "PATH=") || strings.Contains(env, s.Token) {
		t.Errorf("a server's environment is %s", env)
	}

	legacy := mcptest.Dial(t, url, wire.Legacy)
	request := func(size int) string {
		body := padded(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"far__repeat","arguments":{"text":"200","filling":"`, `"}}}`, size)
		return mcptest.Said(legacy.Send(t.Context(), http.MethodPost, body, nil).Next())
	}
	wantPart(t, "a request of 16 MiB", request(16*mib), "the end")
	refused(request(16*mib+1), "16 MiB")

	wantPart(t, "a message of 64 MiB", c.Call("far__repeat", fmt.Sprint(64*mib)), "xthe end")
	refused(c.Call("far__repeat", fmt.Sprint(64*mib+1)), "64 MiB")
	refused(c.Call("local__repeat", fmt.Sprint(64*mib)), "64 MiB")

	// hold starts n calls that stay open until they are abandoned.
	hold := func(n int, tool string) (abandon func()) {
		ctx, cancel := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		for i := range n {
			calls.Go(func() { c.Begin(ctx, wire.CallTool, mcptest.ToolParams(tool, fmt.Sprint(i))).Next() })
		}
		return func() { cancel(); calls.Wait() }
	}
	abandon := hold(256, "far__hang")
	stationtest.Eventually(t, "256 calls are in flight", func() bool {
		return strings.Count(s.Run("events", "--kind", "call", "--limit", "999", "--json"), `"far__hang"`) >= 256
	})
	said := c.Call("far__count", "one more")
	abandon()
	stationtest.Eventually(t, "there is room again", func() bool { return strings.HasSuffix(c.Call("far__repeat", "200"), "the end") })
	refused(said, "256 calls in flight")

	s.Run("approve", "mcp", "local", "--ask")
	abandon = hold(100, "local__count")
	defer abandon()
	stationtest.Eventually(t, "100 Asks wait", func() bool { return strings.Count(s.Run("asks", "--json"), `"preview"`) == 100 })
	refused(c.Call("local__count", "one more"), "100 Asks")
}

func TestCommandLinesAtAndPastTheirLimits(t *testing.T) {
	s := startCapped(t)
	s.Run("policy", "apply", s.Write("policy.yaml", "shell:\n  default: allow\n  deny: [shred]\n"))
	// Only a line that was read to its end is refused for its last word.
	for i, c := range []struct{ line, want string }{
		{padded("echo ", "; shred a", mib), "shred"},
		{padded("echo ", "", mib+1), "1 MiB"},
		{strings.Repeat("eval ", 32) + "shred a", "shred"},
		{strings.Repeat("eval ", 33) + "ls", "32 shells"},
		{"shred a", "shred"},
	} {
		answer, err := s.shellHook(i, c.line)
		must(t, err)
		wantPart(t, fmt.Sprintf("%.20s of %d bytes", c.line, len(c.line)), answer, c.want)
	}
}

func TestFilesAtAndPastTheirLimits(t *testing.T) {
	s := startCapped(t)
	const server = `{"mcpServers":{"%s":{"command":"true"}},"history":"`
	s.Write(".claude.json", padded(fmt.Sprintf(server, "config-at"), `"}`, 64*mib))
	s.Write(".gemini/settings.json", padded(fmt.Sprintf(server, "config-past"), `"}`, 64*mib+1))
	s.Write(".codex/config.toml", strings.Repeat("a.", mib)+"a = 1")
	skill := func(name string, files int, size int64) {
		head := "---\nname: " + name + "\ndescription: d\n---\n"
		dir := filepath.Dir(s.Write(".claude/skills/"+name+"/SKILL.md", head))
		for i := range files - 1 {
			must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), nil, 0o600))
		}
		must(t, os.Truncate(filepath.Join(dir, "0"), size-int64(len(head))))
	}
	skill("bundle-at", 10_000, 256*mib)
	skill("files-past", 10_001, mib)
	skill("bytes-past", 20, 256*mib+1)

	listed := s.Run("catalog", "--refresh", "--json")
	var found struct {
		Capabilities []struct {
			Name   string `json:"name"`
			Digest string `json:"digest"`
		} `json:"capabilities"`
	}
	must(t, json.Unmarshal([]byte(listed), &found))
	hasDigest := map[string]bool{}
	for _, c := range found.Capabilities {
		hasDigest[c.Name] = c.Digest != ""
	}
	if got := fmt.Sprint(hasDigest); got != "map[bundle-at:true bytes-past:false config-at:true files-past:false]" {
		t.Errorf("listed, and with a digest: %s", got)
	}
	for _, limit := range []string{"64 MiB", "50,000 keys", "256 MiB", "10,000 files"} {
		wantPart(t, "the catalog", listed, limit)
	}
	s.Run("approve", "skill", "bundle-at")
}

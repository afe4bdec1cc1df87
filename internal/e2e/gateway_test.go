//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// connect opens every area, and approves one server that is added with those arguments.
func (s *Station) connect(name string, how ...string) (url string) {
	s.t.Helper()
	url = s.OpenEndpoint()
	s.Run("area", "on", "all")
	s.Run(append([]string{"server", "add", name}, how...)...)
	s.Run("approve", "mcp", name)
	return url
}

func TestConformance(t *testing.T) {
	fixture := filepath.Join(t.TempDir(), "fixture")
	if output, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	overHTTP := func(stateless bool) []string {
		address := fmt.Sprint("127.0.0.1:", stationtest.FreePort(t))
		server := exec.Command(fixture, "-http", address, fmt.Sprint("-stateless=", stateless))
		must(t, server.Start())
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		stationtest.Eventually(t, "the fixture listens", func() bool {
			connection, err := net.Dial("tcp", address)
			return err == nil && connection.Close() == nil
		})
		return []string{"--url", "http://" + address + "/mcp"}
	}
	stdio, legacy, modern := []string{"--", fixture}, overHTTP(false), overHTTP(true)
	for name, test := range map[string]struct {
		server   []string
		revision string
		required int
		failing  []string
	}{
		"legacy client, stdio server":  {stdio, wire.Legacy, 30, nil},
		"modern client, stdio server":  {stdio, wire.Modern, 37, nil},
		"legacy client, legacy server": {legacy, wire.Legacy, 30, nil},
		"modern client, modern server": {modern, wire.Modern, 37, nil},
		// These tools of the fixture ask in the legacy way, which it cannot do when it is stateless.
		"legacy client, modern server": {modern, wire.Legacy, 30, []string{
			"elicitation-sep1034-defaults", "elicitation-sep1330-enums", "tools-call-elicitation", "tools-call-sampling",
		}},
		// A legacy server's questions have no names and come one by one, and it knows
		// the abilities of its session, not those of each request.
		"modern client, legacy server": {legacy, wire.Modern, 37, []string{
			"input-required-result-basic-elicitation",
			"input-required-result-multiple-input-requests", "server-stateless",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			url := s.connect("fixture", append([]string{"--no-prefix"}, test.server...)...)
			suite := exec.CommandContext(t.Context(), peer(t, ".bin/conformance"), "server", "--url", url, "--requirements", test.revision)
			suite.Dir, suite.Env = s.Home, s.Env
			output, err := suite.CombinedOutput()
			scored, failing := scoredScenarios(string(output))
			if (err == nil) != (test.failing == nil) || scored != test.required || !slices.Equal(failing, test.failing) {
				t.Errorf("%v; of %d scenarios, these fail: %q\n%s", err, scored, failing, output)
			}
		})
	}
}

// scoredScenarios reads the suite's summary, which lists the unscored scenarios a second time, indented.
func scoredScenarios(output string) (scored int, failing []string) {
	_, summary, _ := strings.Cut(output, "=== SUMMARY ===")
	all, unscored, _ := strings.Cut(summary, "Not scored")
	for _, line := range regexp.MustCompile(`(?m)^([✓✗]) ([\w-]+):`).FindAllStringSubmatch(all, -1) {
		if strings.Contains(unscored, " "+line[2]+" ") {
			continue
		}
		if scored++; line[1] == "✗" {
			failing = append(failing, line[2])
		}
	}
	slices.Sort(failing)
	return scored, failing
}

func TestRealAgentsCallAConnectedTool(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			url := s.connect("everything", "--", peer(t, ".bin/mcp-server-everything"), "stdio")
			home := filepath.Join(s.Root, "agent")
			must(t, os.Mkdir(home, 0o700))
			agent := agenttest.New(t, name, home)
			agent.AddServer("interlock", url)
			echo := func(word string, before func()) agenttest.Step {
				step := agent.MCP("interlock", "everything__echo", `{"message":"`+word+`"}`)
				step.Before = before
				return step
			}
			output := agent.Run("go",
				echo("at first", nil),
				echo("after a switch", func() { s.Run("area", "off", "budgets") }),
				echo("after a restart", func() { s.Stop(); s.Serve() }))
			for _, word := range []string{"at first", "after a switch", "after a restart"} {
				if !agent.Model.Told("Echo: " + word) {
					t.Errorf("the call %s gave no result:\n%s", word, output)
				}
			}
		})
	}
}

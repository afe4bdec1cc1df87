//go:build e2e && linux

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/doctor"
	"interlock/internal/mcptest"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

// wantFailures runs the doctor with no token, and returns every finding. Exactly the named checks must fail.
func (s *Station) wantFailures(want ...string) map[string]capability.Finding {
	s.t.Helper()
	output, err := s.command(s.t.Context(), "doctor", "--json").Output()
	var checks []doctor.Check
	must(s.t, json.Unmarshal(output, &checks))
	var failed []string
	findings := map[string]capability.Finding{}
	for _, check := range checks {
		name := check.Part + ": " + check.Name
		if findings[name] = check.Finding; check.Failed {
			failed = append(failed, name)
		}
	}
	if !slices.Equal(failed, want) || (err != nil) != (len(want) > 0) {
		s.t.Errorf("%q failed (%v), want %q:\n%s", failed, err, want, output)
	}
	return findings
}

func TestDoctorTellsThePartsApart(t *testing.T) {
	s := newStation(t)
	s.wantFailures("Interlock: Data", "Interlock: Server")
	s.wantRefusal("nothing to update", "update")
	if _, err := os.Stat(s.Data); err == nil {
		t.Error("looking created the data folder")
	}
	s.Setup()
	s.Serve()
	s.OpenEndpoint()
	s.Run("connect", "claude", "--yes")
	s.Run("connect", "codex", "--yes")
	s.wantFailures("Codex: Hooks switched on")
	s.Run("connect", "codex", "--yes", "--trust")
	s.hookFor("ls").wantAnswer()
	findings := s.wantFailures()
	for name, want := range map[string]capability.Finding{
		"Transport: Endpoint": capability.Yes, "Transport: Hooks' socket": capability.Yes, "Claude Code: Hook was called": capability.Yes,
		"Codex: Endpoint entry": capability.Yes, "Codex: Hook answers": capability.Yes, "Codex: Hook was called": capability.Unknown,
	} {
		if findings[name] != want {
			t.Errorf("%s is %q, want %s", name, findings[name], want)
		}
	}

	s.OpenEndpoint() // at another port
	s.wantFailures("Claude Code: Endpoint entry", "Codex: Endpoint entry")
	s.Run("disconnect", "codex", "--yes")
	s.Run("connect", "claude", "--yes")
	must(t, os.Remove(filepath.Join(s.Data, "hook.sock")))
	s.wantFailures("Transport: Hooks' socket")
	s.Stop()
	must(t, os.RemoveAll(filepath.Join(s.Data, "bin")))
	s.wantFailures("Interlock: Server", "Claude Code: Hook answers")
	s.Run("update")
	s.wantFailures("Interlock: Server")
}

func TestUninstallGivesEveryFileBack(t *testing.T) {
	for _, order := range []string{"connect move move", "move move connect", "move connect move"} {
		t.Run(order, func(t *testing.T) {
			s := newStation(t)
			url := mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")).URL
			at := strings.NewReplacer("URL", url).Replace
			s.Write(".claude.json", at("\ufeff{\r\n  \"mcpServers\": {\"claude1\": {\"type\": \"http\", \"url\": \"URL\"},\r\n  \"claude2\":  {\"type\": \"http\", \"url\": \"URL\"}},\r\n  \"a\": 1\r\n}"))
			s.Write(".codex/config.toml", at("# mine\n[mcp_servers.codex1] # why\nurl = 'URL'\n\n[mcp_servers.codex2]\nurl = \"URL\"\n\n[tui]\na = 1\n"))
			s.Write(".gemini/settings.json", at("{\n\t// mine\n\t\"mcpServers\": {\n\t\t\"gemini1\": {\"httpUrl\": \"URL\"}, // why\n\t\t\"gemini2\": {\"httpUrl\": \"URL\"}\n\t},\n\t\"ui\": {}\n}\n"))
			s.Write(".cursor/mcp.json", at(`{"mcpServers":{"cursor1":{"url":"URL"},"cursor2":{"url":"URL"},"stays":{"url":"URL"}}}`))
			original := s.providersFiles()
			s.Setup()
			s.Serve()
			s.OpenEndpoint()
			servers := []string{"1", "2"}
			for step := range strings.FieldsSeq(order) {
				for _, name := range []string{"claude", "codex", "gemini", "cursor"} {
					switch {
					case step == "move":
						s.Run("server", "move", name+servers[0], "--yes")
					case name == "codex":
						s.Run("connect", name, "--yes", "--python-cache", "--trust")
					default:
						s.Run("connect", name, "--yes", "--python-cache")
					}
				}
				if step == "move" {
					servers = servers[1:]
				}
			}
			s.Stop()
			changed := s.providersFiles()
			s.wantRefusal("Add --yes", "uninstall")
			if preview := s.Run("uninstall", "--dry-run"); !strings.Contains(preview, "move codex1 back") || !maps.Equal(s.providersFiles(), changed) {
				t.Errorf("the preview changed a file, or lacks a move:\n%s", preview)
			}
			s.Run("uninstall", "--yes")
			if got := s.providersFiles(); !maps.Equal(got, original) {
				t.Errorf("got  %q\nwant %q", got, original)
			}

			s.Serve() // the data was kept
			s.Run("events")
			s.Stop()
			must(t, os.WriteFile(filepath.Join(s.Data, "notes.txt"), nil, 0o600))
			s.Run("uninstall", "--yes", "--delete-data")
			if left, _ := os.ReadDir(s.Data); len(left) != 1 || left[0].Name() != "notes.txt" {
				t.Errorf("the data folder holds %v, want only what is not Interlock's", left)
			}
		})
	}
}

func TestUninstallWithBrokenDataStillFreesTheProviders(t *testing.T) {
	s := newStation(t)
	s.Run("connect", "claude", "--yes")
	database := filepath.Join(s.Data, "interlock.db")
	must(t, os.RemoveAll(database+"-wal"))
	must(t, os.WriteFile(database, []byte(strings.Repeat("junk", 4096)), 0o600))
	s.wantFailures("Interlock: Data", "Interlock: Server")
	s.wantRefusal("the data was kept", "uninstall", "--yes", "--delete-data")
	if _, err := os.Stat(database); err != nil || len(s.providersFiles()) > 0 {
		t.Errorf("the database: %v; the providers' files: %q", err, s.providersFiles())
	}
}

func TestDoctorNamesALostKey(t *testing.T) {
	s := start(t)
	s.Feed(entrusted, "secret", "set", "TOKEN")
	s.Run("secret", "set", "REGION=north", "--kind", "variable")
	for _, name := range vault.Files {
		s.Stop()
		key, aside := filepath.Join(s.Data, name), filepath.Join(s.Root, name)
		must(t, os.Rename(key, aside))
		s.Serve()
		s.wantFailures("Interlock: Keys")
		s.Stop()
		must(t, os.Rename(aside, key))
		s.Serve()
		s.wantFailures()
	}
}

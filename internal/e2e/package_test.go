//go:build e2e && linux

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"interlock/internal/service"
)

// doMainJob opens access, adds and approves the filesystem server that command starts, and has
// the official Inspector call it: once allowed, and once denied.
func (s *Station) doMainJob(command ...string) {
	s.t.Helper()
	file, url := s.Write("notes/plan.txt", "Ship on Friday."), s.OpenEndpoint()
	s.Run(append(append([]string{"server", "add", "files", "--"}, command...), filepath.Dir(file))...)
	s.Run("approve", "mcp", "files", "--read-only", "read_text_file")
	read := func() string {
		output, _ := s.inspectorCLI(url, "--method", "tools/call", "--tool-name", "files__read_text_file", "--tool-arg", "path="+file).CombinedOutput()
		return string(output)
	}
	if answer := read(); !strings.Contains(answer, "Ship on Friday.") {
		s.t.Fatalf("the call gave:\n%s", answer)
	}
	if events := s.Run("events", "--area", "agent", "--json"); !strings.Contains(events, `"files__read_text_file"`) || !strings.Contains(events, `"success"`) {
		s.t.Errorf("the journal has:\n%s", events)
	}
	s.Run("policy", "apply", s.Write("policy.yaml", "mcp: deny\n"))
	if answer := read(); strings.Contains(answer, "Ship on Friday.") {
		s.t.Error("a denied call ran")
	}
}

// tool runs a program of this computer that must succeed.
func tool(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

func filesystemServer(t *testing.T) []string {
	return []string{"node", peer(t, "@modelcontextprotocol/server-filesystem/dist/index.js")}
}

func TestGoInstallFromAClone(t *testing.T) {
	s := newStation(t)
	clone := filepath.Join(s.Root, "clone")
	tool(t, "", nil, "git", "clone", "--quiet", "--depth=1", "file://"+tool(t, "", nil, "git", "rev-parse", "--show-toplevel"), clone)
	tool(t, clone, []string{"GOBIN=" + s.Root}, "go", "install", "./cmd/interlock")
	must(t, os.RemoveAll(clone))
	s.Program = filepath.Join(s.Root, "interlock")
	s.Setup()
	s.Serve()
	s.doMainJob(filesystemServer(t)...)
}

// providersFiles returns the files of the home that a provider reads.
func (s *Station) providersFiles() map[string]string {
	files, home := map[string]string{}, os.DirFS(s.Home)
	for _, pattern := range []string{".claude.json", ".claude/*", ".codex/*", ".gemini/*", ".cursor/*"} {
		names, _ := fs.Glob(home, pattern)
		for _, name := range names {
			content, err := fs.ReadFile(home, name)
			must(s.t, err)
			files[name] = string(content)
		}
	}
	return files
}

// The package comes to a station that another build has set up, so it is an update too.
func TestTheDebianPackageUpdatesAStationAndDoesTheMainJob(t *testing.T) {
	s := newServiceStation(t, "data")
	dist, root := filepath.Join(s.Root, "dist"), filepath.Join(s.Root, "root")
	tool(t, "", nil, "go", "run", "interlock/internal/release", "-version", "1.2.3-rc.1", "-targets", "linux/"+runtime.GOARCH, "-out", dist)
	if checked := tool(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS"); strings.Count(checked, ": OK") != 2 {
		t.Errorf("the checksums cover:\n%s", checked)
	}
	for _, folder := range []string{"info", "updates"} {
		must(t, os.MkdirAll(filepath.Join(root, "var/lib/dpkg", folder), 0o755))
	}
	dpkg := func(args ...string) string {
		return tool(t, dist, nil, append([]string{"dpkg", "--root", root, "--log", filepath.Join(s.Root, "dpkg.log"), "--force-not-root", "--force-bad-path"}, args...)...)
	}
	dpkg("--install", "interlock_1.2.3-rc.1_"+runtime.GOARCH+".deb")
	if damaged := dpkg("--verify", "interlock"); damaged != "" {
		t.Errorf("dpkg finds:\n%s", damaged)
	}
	archive := "interlock_1.2.3-rc.1_linux_" + runtime.GOARCH
	tool(t, dist, nil, "tar", "-xzf", archive+".tar.gz")
	tool(t, dist, nil, "cmp", archive+"/interlock", filepath.Join(root, "usr/bin/interlock"))
	for _, part := range []string{"Go", "htmx", "modernc.org/sqlite"} {
		tool(t, dist, nil, "grep", "-q", "^==== "+part, archive+"/THIRD-PARTY-LICENSES")
	}

	s.installService()
	s.Run("connect", "codex", "--yes", "--trust")
	connected := s.providersFiles()
	s.Program = filepath.Join(root, "usr/bin/interlock")
	s.wantFailures("Interlock: Server", "Interlock: Program copy")
	s.Run("update")
	s.wantFailures()
	if version := tool(t, "", nil, filepath.Join(s.Data, "bin", "interlock"), "version"); !strings.HasPrefix(version, "interlock 1.2.3-rc.1 ") {
		t.Errorf("the copy is %s", version)
	}
	if catalog := s.Run("catalog", "--refresh", "--json"); !maps.Equal(s.providersFiles(), connected) || !strings.Contains(catalog, `"capabilities":[]`) {
		t.Errorf("updating left the files %q, and the catalog %s", s.providersFiles(), catalog)
	}
	s.doMainJob(filesystemServer(t)...)

	s.Run("uninstall", "--yes", "--delete-data")
	if left, err := os.ReadDir(s.Data); !os.IsNotExist(err) || len(s.providersFiles()) > 0 || s.serviceState() != service.Absent {
		t.Errorf("uninstalling left %v and %q", left, s.providersFiles())
	}
	dpkg("--purge", "interlock")
	if _, err := os.Stat(s.Program); !os.IsNotExist(err) {
		t.Errorf("dpkg left the program: %v", err)
	}
}

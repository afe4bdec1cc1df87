//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/provider"
	"interlock/internal/station/stationtest"
)

// password is that of every user in these tests.
const password = "a password for tests"

// binary is the program under test.
var binary string

var must = stationtest.Must

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "interlock-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is only a temporary folder
	binary = filepath.Join(dir, "interlock")
	build := exec.Command("go", "build", "-ldflags=-s", "-o", binary, "interlock/cmd/interlock")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is shipped
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// peer returns a path below the node_modules of $INTERLOCK_PEERS, such as ".bin/mcp-inspector".
func peer(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("INTERLOCK_PEERS"), "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: install .ci/peers/package.json in a folder, and name it in INTERLOCK_PEERS", err)
	}
	return path
}

// Station is the program on scratch folders, with nothing of this computer's environment but its PATH.
type Station struct {
	Root, Home, Data string
	Program          string   // the one that runs
	Env              []string // of the server and of every command
	URL              string   // of the pages, with no slash at its end
	Link             string   // what serve printed
	Token            string   // the admin's

	t      *testing.T
	server *exec.Cmd
	log    bytes.Buffer
}

// start returns a running station with a user called admin.
func start(t *testing.T) *Station {
	t.Helper()
	s := newStation(t)
	s.Setup()
	s.Serve()
	return s
}

// newStation returns a station that has not run yet, for a test that first fills its home.
func newStation(t *testing.T) *Station {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	machine := provider.MachineAt(root)
	s := &Station{t: t, Program: binary, Root: root, Home: machine.Home, Data: filepath.Join(root, "data")}
	s.URL = fmt.Sprint("http://127.0.0.1:", stationtest.FreePort(t))
	s.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Home, "INTERLOCK_DATA=" + s.Data, provider.SystemRootVariable + "=" + machine.SystemRoot}
	must(t, os.Mkdir(s.Home, 0o700))
	t.Cleanup(s.Stop)
	return s
}

// Write creates a file below the scratch home, and returns its path.
func (s *Station) Write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Home, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Setup creates the user called admin.
func (s *Station) Setup() {
	s.t.Helper()
	s.Token = s.Feed(password, "setup", "--user", "admin", "--password-stdin")
}

// AddUser creates a user who is called as their role is.
func (s *Station) AddUser(role account.Role) {
	s.t.Helper()
	s.Feed(password, "user", "add", string(role), "--role", string(role), "--password-stdin")
}

// Serve starts the server, always at the same address, and returns once it listens.
func (s *Station) Serve() {
	s.t.Helper()
	s.server = s.command(context.Background(), "serve", "--no-browser", "--listen", strings.TrimPrefix(s.URL, "http://"))
	s.server.Stderr = &s.log
	output, err := s.server.StdoutPipe()
	must(s.t, err)
	must(s.t, s.server.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if s.Link = strings.TrimSpace(lines.Text()); strings.HasPrefix(s.Link, s.URL) {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return
		}
	}
	s.t.Fatal("serve printed no link")
}

// Stop ends the server as Ctrl-C does, and fails the test unless it ends cleanly.
func (s *Station) Stop() {
	if s.server == nil {
		return
	}
	_ = s.server.Process.Signal(os.Interrupt) // Wait reports a server that has already ended
	if err := s.server.Wait(); err != nil {
		s.t.Errorf("serve: %v", err)
	}
	if s.server = nil; s.t.Failed() {
		s.t.Logf("the server's log:\n%s", &s.log)
	}
}

// Kill ends the server as a crash does.
func (s *Station) Kill() {
	s.t.Helper()
	must(s.t, s.server.Process.Kill())
	_, s.server = s.server.Wait(), nil
}

// OpenEndpoint turns agent access on at a free port, and returns the endpoint's URL.
func (s *Station) OpenEndpoint() string {
	s.t.Helper()
	port := strconv.Itoa(stationtest.FreePort(s.t))
	s.Run("access", "on", "--port", port)
	return "http://127.0.0.1:" + port + "/mcp"
}

func (s *Station) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Program, args...)
	cmd.Dir, cmd.Env = s.Home, append([]string{}, s.Env...)
	return cmd
}

// Command returns a command of the program with the admin's token, not yet started.
func (s *Station) Command(args ...string) *exec.Cmd {
	cmd := s.command(s.t.Context(), args...)
	cmd.Env = append(cmd.Env, "INTERLOCK_TOKEN="+s.Token)
	return cmd
}

// Run runs a command that must succeed, and returns its output.
func (s *Station) Run(args ...string) string {
	s.t.Helper()
	return s.Feed("", args...)
}

// Feed is Run with a standard input.
func (s *Station) Feed(input string, args ...string) string {
	s.t.Helper()
	var problems bytes.Buffer
	cmd := s.Command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &problems
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("interlock %s: %v\n%s", strings.Join(args, " "), err, &problems)
	}
	return strings.TrimSpace(string(output))
}

// printed runs a command with --json, and returns what it prints.
func printed[T any](s *Station, args ...string) (value T) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.Run(append(args, "--json")...)), &value))
	return value
}

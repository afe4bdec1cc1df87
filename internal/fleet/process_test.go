package fleet_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"interlock/internal/fleet"
	"interlock/internal/fleet/embedded"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// The test binary runs again in these roles, to be killed.
const (
	roleVariable = "FLEET_TEST_ROLE"
	roleNATS     = "nats"
	roleStation  = "station"
	roleHost     = "host"
)

// Files beside a data folder, by which a test and its processes talk.
const (
	admittedFile = "admitted" // a host's calls that the gate has let through
	enoughFile   = "enough"   // tells a process to begin nothing new
	idleFile     = "idle"     // its answer
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		os.Exit(2) // a provider's hook, whose server was killed
	}
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	go func() {
		if role == roleNATS {
			runNATS(os.Args[1])
		} else {
			runComputer(role, os.Args[1])
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // it ends with the test, however that ends
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func runNATS(file string) {
	options, err := server.ProcessConfigFile(file)
	check(err)
	node, err := server.NewServer(options)
	check(err)
	node.Start()
}

// folder holds a data folder and the files beside it.
type folder string

func (f folder) config() station.Config {
	return station.Config{Data: filepath.Join(string(f), "data"), Machine: provider.MachineAt(string(f))}
}

func (f folder) note(name, line string) {
	file, err := os.OpenFile(filepath.Join(string(f), name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	_, err = file.WriteString(line + "\n")
	check(err)
	check(file.Close())
}

func (f folder) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(string(f), name)) // none yet
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

func runComputer(role, dir string) {
	ctx, at := context.Background(), folder(dir)
	s, err := station.Open(ctx, at.config())
	check(err)
	runTasks(s)
	s.Fleet.Start(fleet.Runtime{StartServer: embedded.Start})
	step := func() { callOnce(ctx, s, at) }
	if role == roleStation {
		step = func() { governOnce(ctx, s); sendOnce(ctx, s, at) }
	}
	for len(at.lines(enoughFile)) == 0 {
		step()
	}
	check(s.Journal.Flush(ctx))
	at.note(idleFile, "yes")
}

func callOnce(ctx context.Context, s *station.Station, at folder) {
	line := "make " + strings.ToLower(rand.Text()[:12])
	ticket, err := s.Gate.Begin(ctx, shellAction(line))
	check(err)
	at.note(admittedFile, line)
	ticket.Finish(journal.Outcome{Result: journal.Success})
	time.Sleep(10 * time.Millisecond)
}

func governOnce(ctx context.Context, s *station.Station) {
	_, err := s.Settings.EditPolicy(ctx, admin, "", ruling(fmt.Sprint("tool", s.Settings.View().Revision), policy.Deny))
	check(err)
	time.Sleep(80 * time.Millisecond)
}

// process is the test binary in a role.
type process struct {
	t          *testing.T
	role, path string
	cmd        *exec.Cmd
}

func startProcess(t *testing.T, role, path string) *process {
	t.Helper()
	p := &process{t: t, role: role, path: path}
	p.start()
	t.Cleanup(p.kill)
	return p
}

func (p *process) start() {
	p.t.Helper()
	if p.cmd != nil {
		return
	}
	p.cmd = exec.Command(os.Args[0], p.path)
	p.cmd.Env, p.cmd.Stderr = []string{roleVariable + "=" + p.role}, p.t.Output()
	_, err := p.cmd.StdinPipe()
	must(p.t, err)
	must(p.t, p.cmd.Start())
}

// kill ends it as a crash does, and fails the test if it had ended by itself.
func (p *process) kill() {
	if p.cmd == nil {
		return
	}
	_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	if p.cmd.ProcessState.ExitCode() > 1 { // a kill is -1, or 1 on Windows
		p.t.Errorf("the %s ended with %v", p.role, p.cmd.ProcessState)
	}
	p.cmd = nil
}

package fleet_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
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
	ranFile      = "ran"      // the messages that a host has begun to run
	postedFile   = "posted"   // those that the station has set out to post
	settledFile  = "settled"  // and those that it has heard the end of
	enoughFile   = "enough"   // tells a process to begin nothing new
	idleFile     = "idle"     // its answer
)

var message = fleet.Mail[string]{Name: "test.message", Needs: fleet.Tasks, AtMostOnce: true}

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
	message.Handle(s.Fleet, func(_ context.Context, id string) error {
		at.note(ranFile, id)
		time.Sleep(60 * time.Millisecond) // for a kill to fall into
		return nil
	})
	message.Settled(s.Fleet, func(_ context.Context, _, id string, failure error) error {
		at.note(settledFile, fmt.Sprint(id, " ", failure == nil))
		return nil
	})
	runTasks(s)
	s.Fleet.Start(fleet.Runtime{StartServer: embedded.Start})
	step := func() { callOnce(ctx, s, at) }
	if role == roleStation {
		// As after any crash, it does not know whether its last message was stored.
		posted := at.lines(postedFile)
		for _, id := range posted[max(0, len(posted)-2):] {
			postSurely(ctx, s, id)
		}
		step = func() { postOnce(ctx, s, at); sendOnce(ctx, s, at) }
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

func postOnce(ctx context.Context, s *station.Station, at folder) {
	n := len(at.lines(postedFile))
	id := s.Fleet.Hosts()[1+n%2].ID + "/" + strconv.Itoa(n)
	at.note(postedFile, id)
	postSurely(ctx, s, id)
	_, err := s.Settings.EditPolicy(ctx, admin, "", ruling(fmt.Sprint("tool", n), policy.Deny))
	check(err)
	time.Sleep(80 * time.Millisecond)
}

func postSurely(ctx context.Context, s *station.Station, id string) {
	host, _, _ := strings.Cut(id, "/")
	for message.Post(ctx, s.Fleet, host, id, id) != nil {
		time.Sleep(50 * time.Millisecond)
	}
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

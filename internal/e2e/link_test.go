//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/fleet"
	"interlock/internal/station/stationtest"
)

// pair opens the station's link and has host join it, and returns once that is online.
func (s *Station) pair(host *Station, name string, flags ...string) {
	s.t.Helper()
	s.Run("link", "on", "--listen", "127.0.0.1:0")
	host.Run(append([]string{"host", "join", s.Run("host", "invite"), "--name", name}, flags...)...)
	host.Serve()
	s.awaitApplied()
}

// awaitApplied waits until every host is online with the present settings.
func (s *Station) awaitApplied() {
	s.t.Helper()
	stationtest.Eventually(s.t, "the hosts have the settings", func() bool {
		hosts := printed[[]fleet.Host](s, "host", "list")
		for _, host := range hosts {
			if !host.Online || host.Settings.Stage() != fleet.Applied {
				return false
			}
		}
		return true
	})
}

func TestAHostsHookAsksAtTheStation(t *testing.T) {
	s, host := start(t), newStation(t)
	s.pair(host, "laptop", "--accept-tasks")
	p := s.SignIn("admin")
	p.Go("/approvals")
	hook := host.hookFor("git push origin main")
	p.waitAsk("git push origin main")
	p.WaitText("laptop")
	p.Review("approvals-host")
	p.Press("Allow once")
	hook.wantAnswer(`"allow"`, "Allowed once by admin")

	own := host.Browser()
	own.Go("/")
	own.WaitText("Connected")
	own.Review("joined")

	// What the host does while neither server runs arrives afterwards, once.
	s.Run("policy", "apply", s.Write("policy.yaml", "shell:\n  default: allow\n  deny: [make]\n"))
	s.awaitApplied()
	s.Kill()
	stationtest.Eventually(t, "the host misses its station", func() bool {
		own.Go("/")
		return strings.Contains(own.Text("main"), "Cannot reach the link")
	})
	own.Review("joined-offline")
	host.hookFor("git push").wantAnswer(`"deny"`, "The station cannot be reached")
	host.Kill()
	host.hookFor("make offline").wantAnswer(`"deny"`)
	host.Serve()
	s.Serve()
	stationtest.Eventually(t, "the event arrives", func() bool {
		return strings.Count(s.Run("events", "--search", "make offline", "--json"), `"preview":"make offline"`) == 1
	})
	s.Run("journal", "verify")
}

// asUser returns a station that runs as the OS user with that id, who needs no account,
// and a way to run a shell line as that user.
func asUser(t *testing.T, shared string, id int) (*Station, func(line string) (string, error)) {
	t.Helper()
	s, home := newStation(t), filepath.Join(shared, strconv.Itoa(id))
	must(t, os.Mkdir(home, 0o700))
	must(t, os.Chown(home, id, id))
	become := fmt.Sprintf("setpriv --reuid %d --regid %[1]d --clear-groups", id)
	s.Home, s.Data, s.Program = home, filepath.Join(home, "data"), filepath.Join(s.Root, "interlock")
	s.Env = append(s.Env, "HOME="+s.Home, "INTERLOCK_DATA="+s.Data)
	must(t, os.WriteFile(s.Program, fmt.Appendf(nil, "#!/bin/sh\nexec %s %s/interlock \"$@\"\n", become, shared), 0o700))
	return s, func(line string) (string, error) {
		cmd := exec.Command("sh", "-c", become+` sh -c "$0"`, line)
		cmd.Dir, cmd.Env = home, s.Env
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
}

func TestAStationUnderItsOwnUserIsOutOfAnAgentsReach(t *testing.T) {
	if _, err := exec.LookPath("setpriv"); err != nil || os.Geteuid() != 0 {
		t.Skip("being two other users needs root and setpriv")
	}
	shared, err := os.MkdirTemp("", "interlock-users")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(shared)) })
	must(t, os.Chmod(shared, 0o755))
	must(t, exec.Command("install", "-m", "755", binary, shared).Run())
	s, _ := asUser(t, shared, 64101)
	person, agent := asUser(t, shared, 64102)
	must(t, os.Chmod(s.Home, 0o755)) // the data folder must protect itself

	s.Setup()
	s.Serve()
	s.Run("link", "run-nothing", "on")
	port := strconv.Itoa(stationtest.FreePort(t))
	s.Run("access", "on", "--port", port)
	s.pair(person, "person", "--port", port, "--accept-tasks")

	for _, line := range []string{"cat " + s.Data + "/vault.key", "cat " + s.Data + "/interlock.db", "echo >> " + s.Data + "/interlock.db", "ls " + s.Data} {
		if output, err := agent(line); err == nil || !strings.Contains(output, "Permission denied") {
			t.Errorf("%s: %v: %.80s", line, err, output)
		}
	}
	for _, data := range []string{s.Data, person.Data} {
		if output, err := agent("echo 'shell: allow' > p.yaml; INTERLOCK_TOKEN=none " + shared + "/interlock policy apply p.yaml --data " + data); err == nil {
			t.Errorf("the agent applied a policy through %s: %s", data, output)
		}
	}
	person.hookFor("ls").wantAnswer()
	person.hookFor("interlock host leave").wantAnswer(`"deny"`)

	// The endpoint is the person's, and the station starts nothing, also after a restart.
	person.Stop()
	s.Stop()
	s.Serve()
	if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
		_ = conn.Close()
		t.Error("the station has an endpoint")
	}
	person.Serve()
	if report, _ := person.Command("doctor").Output(); !strings.Contains(string(report), port+"/mcp listed its tools") {
		t.Errorf("the person's doctor says:\n%s", report)
	}
	s.wantTasksOnlyAsThePerson(person, agent, shared+"/interlock", 64102)
	marker := filepath.Join(s.Home, "ran")
	s.Run("server", "add", "marks", "--", "touch", marker)
	output, err := s.Command("server", "inspect", "marks").CombinedOutput()
	if _, ran := os.Stat(marker); err == nil || ran == nil || !strings.Contains(string(output), "run nothing itself") {
		t.Errorf("inspecting a server at the station: %v: %s", err, output)
	}
}

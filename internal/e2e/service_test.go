//go:build e2e && linux

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/service"
	"interlock/internal/station/stationtest"
)

// scratchSystemctl stands in for the user's systemd, which a test must not touch. The real
// systemd verifies the unit and reads its command, which then runs with no PATH to speak of.
// Only the turning of $$ into $, which systemd leaves until the start, is done here.
const scratchSystemctl = `#!/bin/sh
export XDG_RUNTIME_DIR=$HOME
unit=$HOME/.config/systemd/user/interlock.service
case $2 in
enable)
	systemd-analyze --user verify "$unit" || exit
	line=$(SYSTEMD_LOG_LEVEL=debug systemd-analyze --user verify "$unit" 2>&1 | sed -n 's/\\\$\\\$/\\$/g; s/^\s*Command Line: //p')
	eval "exec env -i HOME=\"\$HOME\" PATH=/none $line" </dev/null >>"$HOME/service.log" 2>&1 &
	echo $! >"$HOME/service.pid" ;;
stop)
	pid=$(cat "$HOME/service.pid") && rm "$HOME/service.pid" && kill "$pid" ;;
esac
`

// addProgram puts a script first on the station's PATH.
func (s *Station) addProgram(name, script string) {
	path := s.Write("bin/"+name, script)
	must(s.t, os.Chmod(path, 0o700))
	s.Env = append(s.Env, "PATH="+filepath.Dir(path)+":"+os.Getenv("PATH"))
}

// newServiceStation returns a station with a service manager, and a data folder of that name.
func newServiceStation(t *testing.T, data string) *Station {
	s := newStation(t)
	s.Data = filepath.Join(s.Root, data)
	s.Env = append(s.Env, "INTERLOCK_DATA="+s.Data)
	s.addProgram("systemctl", scratchSystemctl)
	t.Cleanup(func() {
		uninstall := exec.Command(binary, "service", "uninstall")
		uninstall.Env = s.Env
		must(t, uninstall.Run())
	})
	s.Setup()
	return s
}

func (s *Station) serviceState() service.State {
	status := printed[service.Status](s, "service", "status")
	return status.State
}

func (s *Station) installService() {
	s.t.Helper()
	s.Run("service", "install", "--listen", strings.TrimPrefix(s.URL, "http://"))
}

// wantRefusal runs a command that must fail and say so.
func (s *Station) wantRefusal(saying string, args ...string) {
	s.t.Helper()
	if output, err := s.Command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), saying) {
		s.t.Errorf("interlock %s: %v, and it lacks %q:\n%s", strings.Join(args, " "), err, saying, output)
	}
}

func TestTheServiceTakesOverAndFindsNpx(t *testing.T) {
	s := newServiceStation(t, `it's "100%h" \ $HOME é`)
	s.Serve()
	s.Run("service", "install")
	if state := s.serviceState(); state != service.Standby {
		t.Fatalf("beside a foreground server it is %s", state)
	}
	s.wantRefusal("Stop the `interlock serve`", "uninstall", "--yes")
	s.Stop()
	stationtest.Eventually(t, "the service serves", func() bool { return s.serviceState() == service.Serving })
	if status := s.Run("service", "status"); !strings.Contains(status, s.URL) {
		t.Errorf("the pages have moved: %s", status)
	}
	s.doMainJob("npx", "--offline", "--no", "--prefix", os.Getenv("INTERLOCK_PEERS"), "mcp-server-filesystem")

	autostart := filepath.Join(s.Home, ".config", "autostart", "interlock.desktop")
	if _, err := os.Stat(autostart); err != nil {
		t.Errorf("the tray does not start at logon: %v", err)
	}
	s.wantRefusal("a user has only one", "service", "install", "--data", filepath.Join(s.Root, "other"))
	s.Run("service", "uninstall")
	if state := s.serviceState(); state != service.Absent {
		t.Errorf("after uninstalling it is %s", state)
	}
	s.wantRefusal("not running", "events")
	if _, err := os.Stat(autostart); err == nil {
		t.Error("the tray still starts at logon")
	}
}

func TestAServiceThatCannotStartSaysWhyAndIsNotLeft(t *testing.T) {
	s := newServiceStation(t, "my 100%h data")
	taken, err := net.Listen("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	s.wantRefusal("address already in use", "service", "install", "--listen", taken.Addr().String())
	if state := s.serviceState(); state != service.Absent {
		t.Errorf("after a failed installation it is %s", state)
	}
	must(t, taken.Close())
	s.installService()
	if state := s.serviceState(); state != service.Serving {
		t.Errorf("it is %s", state)
	}
}

func TestTheDesktopStartsTheTrayUnlessThatWasSwitchedOff(t *testing.T) {
	s := newServiceStation(t, "it's my data é")
	s.installService()
	units := t.TempDir()
	convert := exec.CommandContext(t.Context(), "/usr/lib/systemd/user-generators/systemd-xdg-autostart-generator", units, units, units)
	convert.Env = []string{"HOME=" + s.Home, "XDG_CONFIG_DIRS=" + s.Root}
	must(t, convert.Run())
	unit, err := os.ReadFile(filepath.Join(units, "app-interlock@autostart.service"))
	if want := `/bin/interlock" tray --data "` + s.Data + `"`; !strings.Contains(string(unit), want) {
		t.Errorf("%v; the unit lacks %s:\n%s", err, want, unit)
	}
	entry := filepath.Join(s.Home, ".config", "autostart", "interlock.desktop")
	must(t, os.Remove(entry))
	s.installService()
	if _, err := os.Stat(entry); err == nil {
		t.Error("installing again switched the tray back on")
	}
}

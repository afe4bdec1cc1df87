//go:build e2e && linux

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"interlock/internal/gate"
	"interlock/internal/station/stationtest"
)

const busConfig = `<busconfig><type>session</type><listen>unix:dir=DIR</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// joinDesktop starts a private D-Bus for the station, and serves the methods on it as that part of a desktop.
func (s *Station) joinDesktop(name string, path dbus.ObjectPath, methods map[string]any) *dbus.Conn {
	dir, err := os.MkdirTemp("", "bus") // a socket's path must be short
	must(s.t, err)
	daemon := exec.CommandContext(s.t.Context(), "dbus-daemon", "--nofork", "--print-address", "--config-file="+s.Write("bus.conf", strings.Replace(busConfig, "DIR", dir, 1)))
	output, err := daemon.StdoutPipe()
	must(s.t, err)
	must(s.t, daemon.Start())
	s.t.Cleanup(func() { _ = daemon.Wait(); must(s.t, os.RemoveAll(dir)) })
	address, err := bufio.NewReader(output).ReadString('\n')
	must(s.t, err)
	address = strings.TrimSpace(address)
	bus, err := dbus.Connect(address)
	must(s.t, err)
	must(s.t, bus.ExportMethodTable(methods, path, name))
	_, err = bus.RequestName(name, dbus.NameFlagDoNotQueue)
	must(s.t, err)
	s.Env = append(s.Env, "DBUS_SESSION_BUS_ADDRESS="+address)
	s.addProgram("xdg-open", "#!/bin/sh\nprintf %s \"$1\" >\"$HOME/opened\"\n")
	s.addProgram("xclip", "#!/bin/sh\ncat >\"$HOME/copied\"\n")
	return bus
}

func (s *Station) waitFile(name, content string) {
	s.t.Helper()
	stationtest.Eventually(s.t, content+" is "+name, func() bool {
		got, _ := os.ReadFile(filepath.Join(s.Home, name))
		return string(got) == content
	})
}

func receive[T any](t *testing.T, from chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came over the bus")
	}
	return got
}

func (s *Station) denyTheAsk(hook *heldHook) {
	s.t.Helper()
	asks := printed[[]gate.Ask](s, "asks")
	if len(asks) != 1 {
		s.t.Fatalf("the Asks are %+v", asks)
	}
	s.Run("answer", asks[0].ID, "deny")
	hook.wantAnswer("deny")
}

func TestAnAskReachesTheDesktopWithNoWindowOpen(t *testing.T) {
	const name, path, id = "org.freedesktop.Notifications", "/org/freedesktop/Notifications", uint32(7)
	s, shown, closed := newStation(t), make(chan string, 9), make(chan uint32, 9)
	bus := s.joinDesktop(name, path, map[string]any{
		"Notify": func(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			shown <- title + " | " + body
			return id, nil
		},
		"CloseNotification": func(id uint32) *dbus.Error { closed <- id; return nil },
	})
	s.Setup()
	s.Serve()
	hook := s.hookFor("git push https://admin:hunter2hunter2@example.com/app.git '<b>main</b>'")
	if got, want := receive(t, shown), "Claude Code asks: git push | Answer in Interlock's Approvals."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	stationtest.Eventually(t, "a click opens Approvals", func() bool {
		must(t, bus.Emit(path, name+".ActionInvoked", id, "default"))
		time.Sleep(100 * time.Millisecond)
		opened, _ := os.ReadFile(filepath.Join(s.Home, "opened"))
		return string(opened) == s.URL+"/approvals"
	})
	viaPortal := make(chan string, 99)
	must(t, bus.ExportMethodTable(map[string]any{
		"OpenURI": func(_, link string, _ map[string]dbus.Variant) (dbus.ObjectPath, *dbus.Error) {
			viaPortal <- link
			return "/request", nil
		},
	}, "/org/freedesktop/portal/desktop", "org.freedesktop.portal.OpenURI"))
	_, err := bus.RequestName("org.freedesktop.portal.Desktop", dbus.NameFlagDoNotQueue)
	must(t, err)
	must(t, bus.Emit(path, name+".ActionInvoked", id, "default"))
	if got := receive(t, viaPortal); got != s.URL+"/approvals" {
		t.Errorf("the portal was given %s", got)
	}
	s.denyTheAsk(hook)
	if got := receive(t, closed); got != id {
		t.Errorf("notification %d was closed", got)
	}
}

func TestTheTrayShowsTheStateAndChangesNothing(t *testing.T) {
	s, registered := newStation(t), make(chan dbus.Sender, 9)
	s.Setup()
	s.wantRefusal("no desktop", "tray")
	bus := s.joinDesktop("org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", map[string]any{
		"RegisterStatusNotifierItem": func(from dbus.Sender, _ string) *dbus.Error { registered <- from; return nil },
	})
	tray := s.command(t.Context(), "tray") // with no token
	tray.Stderr = t.Output()
	must(t, tray.Start())
	owner := string(receive(t, registered))
	s.wantRefusal("shown already", "tray")
	var menuPath dbus.ObjectPath
	must(t, bus.Object(owner, "/StatusNotifierItem").StoreProperty("org.kde.StatusNotifierItem.Menu", &menuPath))
	menu, ids := bus.Object(owner, menuPath), map[string]int32{}

	// wantMenu names a disabled item in brackets.
	wantMenu := func(want ...string) {
		t.Helper()
		stationtest.Eventually(t, "the menu is "+strings.Join(want, ", "), func() bool {
			type item struct {
				ID         int32
				Properties map[string]dbus.Variant
				Children   []dbus.Variant
			}
			var root item
			must(t, menu.Call("com.canonical.dbusmenu.GetLayout", 0, int32(0), int32(-1), []string{}).Store(new(uint32), &root))
			var labels []string
			for _, child := range root.Children {
				var entry item
				must(t, child.Store(&entry))
				if label, ok := entry.Properties["label"].Value().(string); ok {
					if ids[label] = entry.ID; entry.Properties["enabled"].Value() == false {
						label = "[" + label + "]"
					}
					labels = append(labels, label)
				}
			}
			return slices.Equal(labels, append(want, "Remove this icon"))
		})
	}
	click := func(label string) {
		must(t, menu.Call("com.canonical.dbusmenu.Event", 0, ids[label], "clicked", dbus.MakeVariant(""), uint32(0)).Err)
	}

	wantMenu("[Not running]", "[No Ask is waiting]", "[Open Interlock]", "[Copy URL]")
	s.Serve()
	wantMenu("[Agent access: Closed]", "[No Ask is waiting]", "Open Interlock", "[Copy URL]")
	url, hook := s.OpenEndpoint(), s.hookFor("git push")
	wantMenu("[Agent access: Open]", "1 Ask is waiting", "Open Interlock", "Copy URL")
	click("Copy URL")
	s.waitFile("copied", url)
	click("Open Interlock")
	s.waitFile("opened", s.URL+"/")
	click("1 Ask is waiting")
	s.waitFile("opened", s.URL+"/approvals")
	s.denyTheAsk(hook)
	wantMenu("[Agent access: Open]", "[No Ask is waiting]", "Open Interlock", "Copy URL")

	menu.Go("com.canonical.dbusmenu.Event", dbus.FlagNoReplyExpected, nil, ids["Remove this icon"], "clicked", dbus.MakeVariant(""), uint32(0))
	must(t, tray.Wait())
	if _, err := s.inspectorCLI(url, "--method", "tools/list").Output(); err != nil {
		t.Errorf("without the icon, a client fails: %v", err)
	}
}

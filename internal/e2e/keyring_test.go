//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"interlock/internal/station/stationtest"
	"interlock/internal/vault"
)

// startKeyring runs the real GNOME Keyring on the station's private bus and scratch home, and returns what counts its entries.
func (s *Station) startKeyring(bus *dbus.Conn) (entries func() int) {
	runtime, err := os.MkdirTemp("", "keys") // a socket's path must be short
	must(s.t, err)
	daemon := exec.CommandContext(s.t.Context(), "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Env, daemon.Stdin = append(slices.Clone(s.Env), "XDG_RUNTIME_DIR="+runtime), strings.NewReader(password)
	must(s.t, daemon.Start())
	s.t.Cleanup(func() { _ = daemon.Wait(); must(s.t, os.RemoveAll(runtime)) })
	entries = func() int {
		var found []dbus.ObjectPath
		login := bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets/collection/login")
		if login.Call("org.freedesktop.Secret.Collection.SearchItems", 0, map[string]string{"service": "Interlock"}).Store(&found) != nil {
			return -1
		}
		return len(found)
	}
	stationtest.Eventually(s.t, "the keyring answers", func() bool { return entries() == 0 })
	return entries
}

func TestTheKeyIsInTheKeyring(t *testing.T) {
	s := newStation(t)
	headless := slices.Clone(s.Env)
	entries := s.startKeyring(s.joinDesktop("test.Desktop", "/", map[string]any{}))
	desktop := s.Env
	restart := func(env []string) {
		s.Stop()
		s.Env = env
		s.Serve()
	}
	wantKey := func(place string, inKeyring int) {
		t.Helper()
		s.Run("secret", "key", "unlock")
		line, err := os.ReadFile(filepath.Join(s.Data, vault.SecretKeyFile))
		must(t, err)
		if list := s.Run("secret", "list"); strings.Fields(string(line))[1] != place || entries() != inKeyring || !strings.Contains(list, "TOKEN") || strings.Contains(list, "no key") {
			t.Fatalf("the key is not in the %s, or the keyring has %d entries:\n%s", place, entries(), list)
		}
	}
	s.Setup()
	s.Serve()
	s.Feed(entrusted, "secret", "set", "TOKEN")
	restart(desktop)
	wantKey("keyring", 1)

	restart(headless)
	s.wantRefusal("outside the desktop's session", "secret", "key", "unlock")
	s.Run("secret", "set", "REGION=north", "--kind", "variable")

	restart(desktop)
	s.Run("secret", "key", "move", "file")
	restart(headless)
	wantKey("file", 0)
	restart(desktop)
	s.Run("secret", "key", "move", "keyring")
	wantKey("keyring", 1)

	backup := filepath.Join(s.Root, "backup")
	s.Feed(password, "backup", backup, "--passphrase-stdin")
	s.Stop()
	s.Run("uninstall", "--delete-data", "--yes")
	if entries() != 0 {
		t.Error("the purge left the key in the keyring")
	}
	s.Feed(password, "restore", backup, "--passphrase-stdin", "--yes")
	s.Serve()
	wantKey("keyring", 1)
}

func TestADesktopWithNoKeyringGetsAPrivateFile(t *testing.T) {
	s := newStation(t)
	s.joinDesktop("test.Desktop", "/", map[string]any{})
	s.Setup()
	s.Serve()
	s.Feed(entrusted, "secret", "set", "TOKEN")
	info, err := os.Stat(filepath.Join(s.Data, vault.SecretKeyFile))
	if said := s.Run("secret", "key"); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(said, "private file") {
		t.Errorf("%s: %v, %v", said, info, err)
	}
}

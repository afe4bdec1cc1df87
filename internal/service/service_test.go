package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/hook"
	"interlock/internal/provider"
)

func manager(t *testing.T, system, data string) Manager {
	machine := provider.MachineAt(t.TempDir())
	machine.OS = system
	return Manager{
		Installer:     hook.Installer{Machine: machine, Data: filepath.Join(machine.Home, data)},
		DefaultListen: "127.0.0.1:1", Server: func() (string, bool) { return "", false },
	}
}

func TestDefinitionsKeepAPathAsItIs(t *testing.T) {
	m := manager(t, "darwin", `it's "a" <b> & -- é 😀`)
	var agent struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(m.system().definition), &agent); err != nil || !slices.Equal(agent.Arguments, m.command()) {
		t.Errorf("launchd would run %q: %v", agent.Arguments, err)
	}

	m = manager(t, "windows", `it's <b> & é\`)
	var task struct {
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	want := `--headless "` + m.StableProgram() + `" "service" "run" "--data" "` + m.Data + `\"`
	if err := xml.Unmarshal([]byte(m.system().definition), &task); err != nil || task.Arguments != want {
		t.Errorf("Task Scheduler would run %s: %v", task.Arguments, err)
	}
}

func TestInstallRefusesAndWritesNothing(t *testing.T) {
	for _, c := range []struct{ system, data, listen, want string }{
		{"linux", "a\nExecStartPre=b", "", "control character"},
		{"darwin", "a\xff", "", "control character"},
		{"windows", "%TEMP%", "", "variable"},
		{"linux", "data", "0.0.0.0:1", "loopback only"},
		{"linux", "data", "", "systemctl is not on the PATH"},
	} {
		m := manager(t, c.system, c.data)
		if _, err := m.Install(t.Context(), c.listen); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
		if _, err := os.Stat(m.Machine.Home); err == nil {
			t.Errorf("%+v: something was written", c)
		}
	}
}

func TestOnlyAnAdminInstalls(t *testing.T) {
	operations := Operations{Manager: manager(t, "linux", "data")}
	for _, role := range []account.Role{account.Manager, account.Reviewer, account.Agent} {
		if _, err := operations.Install(t.Context(), account.Actor{Role: role}, ""); !fault.Is(err, fault.Forbidden) {
			t.Errorf("%s: %v", role, err)
		}
	}
}

func TestTheSavedEnvironmentOutlastsTheShellAndHoldsNoSecret(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	link := filepath.Join(dir, "of this shell")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	list := func(folders ...string) string { return strings.Join(folders, string(filepath.ListSeparator)) }
	m := manager(t, "linux", "data")
	m.Machine.Getenv = func(name string) string {
		return map[string]string{"PATH": list(".", link, "", "node_modules/.bin", link), "CODEX_HOME": dir, "INTERLOCK_TOKEN": "secret"}[name]
	}
	if got := m.environment(); len(got) != 2 || got["PATH"] != list(link, dir) || got["CODEX_HOME"] != dir {
		t.Errorf("got %q", got)
	}
}

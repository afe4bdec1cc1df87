package provider

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// hookMachine is a computer whose home folder holds some files.
type hookMachine struct {
	Machine
	t *testing.T
}

func newHookMachine(t *testing.T, files map[string]string) hookMachine {
	m := hookMachine{MachineAt(t.TempDir()), t}
	m.put(files)
	return m
}

func (m hookMachine) put(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(m.Home, name)
		m.apply(Changes{}, os.MkdirAll(filepath.Dir(path), 0o700))
		m.apply(Changes{}, os.WriteFile(path, []byte(content), 0o600))
	}
}

// putSettings gives the files that connecting edits the content for their format; "-" leaves them absent.
func (m hookMachine) putSettings(p capability.Provider, json, toml string) {
	for _, path := range []string{m.HooksFile(p), m.ServersFile(p)} {
		if content := map[string]string{".json": json, ".toml": toml}[filepath.Ext(path)]; content != "-" {
			m.put(map[string]string{strings.TrimPrefix(path, m.Home): content})
		}
	}
}

func (m hookMachine) files() map[string]string {
	files, home := map[string]string{}, os.DirFS(m.Home)
	_ = fs.WalkDir(home, ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, err := fs.ReadFile(home, name); err == nil {
			files[name] = string(content)
		}
		return nil
	})
	return files
}

func (m hookMachine) apply(changes Changes, err error) {
	m.t.Helper()
	if err == nil {
		err = configfile.ApplyAll(changes.Plans...)
	}
	if err != nil {
		m.t.Fatal(err)
	}
}

func fullConnection(p capability.Provider) Connection {
	return Connection{
		HookCommand: HookCommand{Provider: p, Program: "/my data/bin/interlock", Data: "/my data"},
		Endpoint:    "http://127.0.0.1:7481/mcp", PythonCache: true, Trust: true,
	}
}

func TestDisconnectGivesTheOriginalBytesBack(t *testing.T) {
	const theirs = `"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}], "Stop": []}`
	for name, c := range map[string]struct{ json, toml string }{
		"empty files":    {"", ""},
		"empty objects":  {"{}", "\n"},
		"one line":       {`{"version":1,"hooks":{},"mcpServers":{},"env":{}}`, `model = "m"`},
		"their own hook": {"{\n    " + theirs + ",\n    \"env\": {\"A\": \"b\"}\n}\n", "[shell_environment_policy.set]\nA = \"b\"\n"},
		"comments":       {"// top\n{\n\t\"url\": \"http://a//b\", // why\n\t/* more */ \"version\": 1,\n}\n", "# top\n[mcp_servers.a] # why\ncommand = \"a\"\n\n# end\n"},
		"from Windows":   {"\ufeff{\r\n  \"a\": 1\r\n}\r\n", "a = 1\r\n\r\n[b]\r\nc = 2\r\n"},
		"no files":       {"-", "-"},
	} {
		for _, p := range Hooked() {
			t.Run(name+"/"+string(p), func(t *testing.T) {
				m := newHookMachine(t, nil)
				m.putSettings(p, c.json, c.toml)
				original := m.files()
				m.apply(m.PlanConnect(fullConnection(p)))
				if setup := m.HookSetup(p); !setup.Complete || setup.Untrusted || setup.Endpoint != fullConnection(p).Endpoint {
					t.Errorf("after connecting: %+v", setup)
				}
				if again, err := m.PlanConnect(fullConnection(p)); err != nil || len(again.Plans) > 0 {
					t.Errorf("connecting again changes %d files, %v", len(again.Plans), err)
				}
				moved := fullConnection(p)
				moved.Program, moved.Endpoint = "/new/interlock", "http://127.0.0.1:9/mcp"
				m.apply(m.PlanConnect(moved))
				if setup := m.HookSetup(p); setup.Line != m.HookLine(moved.HookCommand) || setup.Untrusted || setup.Endpoint != moved.Endpoint {
					t.Errorf("after moving: %+v", setup)
				}
				m.apply(m.PlanDisconnect(p))
				if got := m.files(); !maps.Equal(got, original) {
					t.Errorf("got  %q\nwant %q", got, original)
				}
			})
		}
	}
}

func TestConnectRefusesACutOffFile(t *testing.T) {
	m := newHookMachine(t, map[string]string{".claude.json": "{\n  \"a\": 1,\n  \"b\": {"})
	_, err := m.PlanConnect(fullConnection(capability.Claude))
	if err == nil || !strings.Contains(err.Error(), ".claude.json") || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}

func TestAServerCalledInterlockThatIsNotTheEndpointStays(t *testing.T) {
	original := map[string]string{".cursor/mcp.json": `{"mcpServers":{"interlock":{"url":"https://a.example/mcp"}}}`}
	m := newHookMachine(t, original)
	changes, err := m.PlanConnect(fullConnection(capability.Cursor))
	m.apply(changes, err)
	m.apply(m.PlanDisconnect(capability.Cursor))
	if !maps.Equal(m.files(), original) || !strings.Contains(strings.Join(changes.Notes, ""), "left as it is") {
		t.Errorf("files %q, notes %q", m.files(), changes.Notes)
	}
}

func TestGuardingHooksFailClosed(t *testing.T) {
	for p, setting := range map[capability.Provider][]string{
		capability.Claude: {"PreToolUse", "0", "hooks", "0", "onFailure"},
		capability.Codex:  {"PreToolUse", "0", "hooks", "0", "onFailure"},
		capability.Cursor: {"beforeMCPExecution", "0", "failClosed"},
	} {
		m := newHookMachine(t, nil)
		m.apply(m.PlanConnect(fullConnection(p)))
		file, err := configfile.Read(m.HooksFile(p))
		if got := file.Get("hooks").Get(setting...).Text(); err != nil || got != "block" && got != "true" {
			t.Errorf("%s: %q, %v", p, got, err)
		}
	}
}

// The hash is the one that Codex 0.177.4 reports for this definition.
func TestCodexTrustFollowsTheDefinition(t *testing.T) {
	hooks := `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"interlock hook codex","timeout":300,"onFailure":"block"}]}]}}`
	m := newHookMachine(t, map[string]string{".codex/hooks.json": hooks})
	if !m.HookSetup(capability.Codex).Untrusted {
		t.Error("trusted before any review")
	}
	m.put(map[string]string{".codex/config.toml": "[hooks.state.'" + m.HooksFile(capability.Codex) + ":pre_tool_use:0:0']\n" +
		"trusted_hash = 'sha256:29994e5fb5ce5bf7774e4e14df4dfa87a9e353bccc34e87e956a133eef33922c'\n"})
	if m.HookSetup(capability.Codex).Untrusted {
		t.Error("untrusted after its review")
	}
	m.put(map[string]string{".codex/hooks.json": strings.Replace(hooks, "300", "301", 1)})
	if !m.HookSetup(capability.Codex).Untrusted {
		t.Error("trusted after a change")
	}
}

func TestHookSetupFindsWhatSwitchesHooksOff(t *testing.T) {
	for _, c := range []struct {
		provider      capability.Provider
		file, content string
		line          int
	}{
		{capability.Claude, "app/.claude/settings.local.json", "{\n\"disableAllHooks\": true}", 2},
		{capability.Claude, ".claude/settings.json", "{\n\n// note\n}", 3},
		{capability.Codex, "app/.codex/config.toml", "[features]\nhooks = false", 2},
		{capability.Gemini, "app/.gemini/settings.json", `{"hooksConfig":{"enabled":false}}`, 1},
		{capability.Gemini, ".gemini/settings.json", `{"hooksConfig":{"disabled":["interlock"]}}`, 1},
	} {
		m := newHookMachine(t, map[string]string{c.file: c.content})
		off := m.HookSetup(c.provider, filepath.Join(m.Home, "app"), m.Home).Off
		if len(off) != 1 || off[0].File != filepath.Join(m.Home, c.file) || off[0].Line != c.line || (off[0].Folder != "") != strings.HasPrefix(c.file, "app") {
			t.Errorf("%s: %+v", c.file, off)
		}
	}
}

func TestEveryManagedFileCanSwitchHooksOff(t *testing.T) {
	for _, c := range []struct {
		provider      capability.Provider
		file, content string
	}{
		{capability.Claude, "managed-settings.json", `{"allowManagedHooksOnly": true}`},
		{capability.Claude, "managed-settings.d/10-hooks.json", `{"allowManagedHooksOnly": true}`},
		{capability.Claude, "managed-settings.d/10-hooks.json", `{"disableAllHooks": true}`},
		{capability.Codex, "managed_config.toml", "[features]\nhooks = false"},
	} {
		m := newHookMachine(t, nil)
		file := filepath.Join(m.SystemDir(c.provider), c.file)
		fromHome, _ := filepath.Rel(m.Home, file)
		m.put(map[string]string{fromHome: c.content})
		if off := m.RunBlocked(c.provider, m.Home); len(off) != 1 || off[0].File != file {
			t.Errorf("%s: %+v", c.file, off)
		}
	}
}

func TestHookLineKeepsAnyFolderOneWord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	m, data := MachineAt(t.TempDir()), "/it's a $HOME; `x` \"é\" *"
	shell := m.HookShell(capability.Claude, `printf '%s\n' `+m.HookLine(HookCommand{Provider: capability.Claude, Program: data + "/interlock", Data: data}))
	words, err := exec.CommandContext(t.Context(), shell[0], shell[1:]...).Output()
	if want := data + "/interlock\nhook\nclaude\n--data\n" + data + "\n--wait\n4m\n"; err != nil || string(words) != want {
		t.Errorf("got %q, %v", words, err)
	}
}

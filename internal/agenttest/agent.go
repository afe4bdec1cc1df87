package agenttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"interlock/internal/provider"
)

// The programs that can be driven.
const (
	Claude = "claude"
	Codex  = "codex"
	Gemini = "gemini"
)

// Names returns every program that can be driven.
func Names() []string { return []string{Claude, Codex, Gemini} }

const (
	runLimit    = 3 * time.Minute
	geminiModel = "gemini-2.5-flash"
)

// Agent is one coding agent with a scratch home, a project and a model.
type Agent struct {
	Name    string
	Home    string
	Project string // a git repository inside Home, where the agent runs
	Model   *Model
	Env     []string // the agent's whole environment
	// Flags follow the prompt. They start as those that turn the agent's own
	// permission prompts off, because nobody could answer them.
	Flags []string

	t       testing.TB
	program string
}

// New prepares the named agent in home, which must be a scratch folder. It
// writes Gemini's settings.json, so edit that file afterwards rather than
// replacing it. The test fails if the program is not in $INTERLOCK_PEERS.
func New(t testing.TB, name, home string) *Agent {
	t.Helper()
	a := &Agent{Name: name, Home: home, Project: filepath.Join(home, "project"), Model: NewModel(t), t: t}
	a.program = filepath.Join(os.Getenv("INTERLOCK_PEERS"), "node_modules", ".bin", name)
	if _, err := os.Stat(a.program); err != nil {
		t.Fatalf("set INTERLOCK_PEERS to a folder where .ci/peers/package.json is installed: %v", err)
	}
	a.Env = []string{
		"HOME=" + home, "TMPDIR=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8",
		provider.SystemRootVariable + "=" + t.TempDir(), // for the hooks that it runs
		"HTTP_PROXY=" + a.Model.URL, "HTTPS_PROXY=" + a.Model.URL, "NO_PROXY=127.0.0.1,localhost",
	}
	a.Put("project/.git/HEAD", "ref: refs/heads/main\n")
	a.Put("project/.git/objects/.keep", "")
	a.Put("project/.git/refs/heads/.keep", "")
	switch name {
	case Claude:
		a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+a.Model.URL, "ANTHROPIC_API_KEY=dummy",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		a.Flags = []string{"--permission-mode", "manual", "--allowedTools", "Bash,Skill,Read,Write,Edit,Agent"}
	case Codex:
		a.Env = append(a.Env, "MODEL_KEY=dummy")
		a.Flags = []string{"--sandbox", "danger-full-access"}
		a.Put(".codex/.keep", "")
	case Gemini:
		a.Env = append(a.Env, "GOOGLE_GEMINI_BASE_URL="+a.Model.URL, "GEMINI_API_KEY=dummy",
			"GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_TRUST_WORKSPACE=true")
		a.Flags = []string{"--approval-mode", "yolo"}
		a.Put(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
`)
	}
	return a
}

// Put writes a file, given by its slash-separated path in the home folder, and returns its full path.
func (a *Agent) Put(name, content string) string {
	a.t.Helper()
	path := filepath.Join(a.Home, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		a.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		a.t.Fatal(err)
	}
	return path
}

// Command returns the agent's program with these arguments, its environment and its folder.
func (a *Agent) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(a.t.Context(), runLimit)
	a.t.Cleanup(cancel)
	if a.Name == Codex {
		for _, setting := range a.codexSettings() {
			args = append([]string{"-c", setting}, args...)
		}
	}
	cmd := exec.CommandContext(ctx, a.program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.Project, a.Env, 5*time.Second
	// The programs are launchers, which pass an interrupt on but cannot pass on a kill.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// Start begins one headless session, in which the model takes the steps. The
// function that it returns waits for the end and returns what the agent
// printed. The test fails if the agent does, or if it tried to reach another host.
func (a *Agent) Start(prompt string, steps ...Step) (wait func() string) {
	a.t.Helper()
	a.Model.Script(steps...)
	var args []string
	switch a.Name {
	case Claude:
		args = []string{"-p", prompt, "--output-format", "json"}
	case Codex:
		args = []string{"exec", "--json", prompt}
	case Gemini:
		args = []string{"-p", prompt, "-m", geminiModel, "-o", "json"}
	}
	cmd := a.Command(append(args, a.Flags...)...)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		a.t.Fatal(err)
	}
	return func() string {
		a.t.Helper()
		if err := cmd.Wait(); err != nil {
			a.t.Fatalf("%s: %v\n%s", a.Name, err, output.String())
		}
		if hosts := a.Model.Refused(); len(hosts) > 0 {
			a.t.Errorf("%s tried to reach %v", a.Name, hosts)
		}
		return output.String()
	}
}

// Run is Start, and then the wait.
func (a *Agent) Run(prompt string, steps ...Step) string {
	a.t.Helper()
	return a.Start(prompt, steps...)()
}

// ForTasks sets the agent up for a station to run it, and returns the environment
// that the station needs for that. It writes Codex's config.toml, with the sandbox
// off as in Flags, since few containers allow one.
func (a *Agent) ForTasks() []string {
	a.t.Helper()
	env := append(slices.Clone(a.Env), "PATH="+filepath.Dir(a.program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	switch a.Name {
	case Codex:
		a.Put(".codex/config.toml", `sandbox_mode = "danger-full-access"`+"\n"+strings.Join(a.codexSettings(), "\n")+"\n")
	case Gemini:
		env = append(env, "GEMINI_MODEL="+geminiModel)
	}
	return env
}

// codexSettings are lines of TOML that keep Codex to the scripted model.
func (a *Agent) codexSettings() []string {
	return []string{
		`model_provider="scripted"`, "check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false", "features.apps=false",
		`model_providers.scripted={name="scripted",env_key="MODEL_KEY",wire_api="responses",base_url="` + a.Model.URL + `/v1"}`,
	}
}

package provider

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// A run's hooks and its calls of the endpoint tell whose they are by a token. It is in
// the provider's environment, and goes from there into a header.
const (
	ExecutionVariable = "INTERLOCK_EXECUTION"
	ExecutionHeader   = "Interlock-Execution"
)

// EndpointName is what a run calls the endpoint among its servers.
const EndpointName = hookName

// Runnable returns the providers that Interlock can run headless.
func Runnable() []capability.Provider {
	return []capability.Provider{capability.Claude, capability.Codex, capability.Gemini}
}

// Program returns the path of a provider's command, or "" if it is not installed.
func (m Machine) Program(p capability.Provider) string {
	for _, path := range m.programPaths(signs{programs: signsOf(p).programs}) {
		if _, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return ""
}

// IsWord reports whether a session's id or a model's name is safe as an argument.
func IsWord(text string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return text != "" && len(text) <= 200 && strings.Contains(alphanumeric, text[:1]) && strings.Trim(text, alphanumeric+"-_.:/@[]") == ""
}

// Run describes one headless run. Its prompt goes to standard input.
type Run struct {
	HookCommand
	Folder   string // where it works
	Scratch  string // an empty private folder that lasts as long as the run
	Endpoint string // the endpoint's URL; empty for none
	Session  string // the one to resume
	Model    string
	Route    ModelRoute
	Env      []string // see [Machine.RunEnv]

	// What follows reaches no hook, so it is decided before the run.
	WebSearch bool     // Codex may use the search at its maker's
	LeftOff   []string // the servers of the project's own that Claude Code must not start
	Trusted   bool     // see [ClaudeTrust]
}

// ModelRoute stands in for the provider's own API and sign-in. The zero value leaves both alone.
type ModelRoute struct {
	URL   string // an origin, with no "/v1"
	Token string
}

// Launch is how to start a run.
type Launch struct {
	Args []string
	Env  []string // to be added last
	// Inquiry, if set, are arguments with which the program takes [HookQuestion]. Its
	// run would show that the hooks are skipped only by a command that has begun.
	Inquiry []string
}

// PrepareRun returns what puts Interlock's hooks and endpoint in force for one run. It
// changes none of the user's settings. The hooks then decide in place of the provider's
// own prompts, which nobody could answer; its denies and its sandbox stay.
func (m Machine) PrepareRun(r Run) (Launch, error) {
	if r.Session != "" && !IsWord(r.Session) || r.Model != "" && !IsWord(r.Model) {
		return Launch{}, fault.New(fault.Invalid, "The session's id or the model's name is malformed.")
	}
	switch r.Provider {
	case capability.Claude:
		return m.prepareClaude(r)
	case capability.Codex:
		return m.prepareCodex(r)
	case capability.Gemini:
		return m.prepareGemini(r)
	}
	return Launch{}, fault.New(fault.Invalid, "Interlock cannot run %s.", r.Provider.Title())
}

// RunBlocked returns what keeps hooks off for a run in the folder, whatever that run is told.
func (m Machine) RunBlocked(p capability.Provider, folder string) []HookSwitch {
	return slices.DeleteFunc(m.HookSetup(p, folder).Off, func(off HookSwitch) bool {
		if p == capability.Gemini { // a run's settings take the place of the user's, which all others override
			return off.File == m.HooksFile(p)
		}
		return !isEnforced(off.File)
	})
}

// option returns the flag with its value as one argument, or nothing if there is no value.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag + "=" + value}
}

func (m Machine) runHooks(p capability.Provider, line string) map[string][]hookGroup {
	hooks := map[string][]hookGroup{}
	for _, event := range hookEvents(p) {
		hooks[event] = []hookGroup{{[]handler{m.newHandler(p, event, line)}}}
	}
	return hooks
}

// endpointEntry is the endpoint among the servers of Claude Code or Gemini CLI, which expand its header.
type endpointEntry struct {
	Type    string            `json:"type"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func newEndpointEntry(url string) endpointEntry {
	return endpointEntry{"http", url, map[string]string{ExecutionHeader: "${" + ExecutionVariable + "}"}}
}

func writeJSON[T any](path string, value T) error {
	content, err := json.Marshal(value, json.Deterministic(true))
	return cmp.Or(err, os.WriteFile(path, content, 0o600))
}

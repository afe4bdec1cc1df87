package provider

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// HookSetup is what a provider's files say of Interlock's hooks.
type HookSetup struct {
	File      string
	Line      string // the hook's command; empty if there is none
	Guarding  bool   // it runs before every tool
	Reporting bool   // it runs after them
	Complete  bool   // it runs at every event that connect would hook
	Terminal  bool   // an Ask goes to Claude Code's own prompt
	Untrusted bool   // Codex skips it until a person has reviewed it
	Endpoint  string // the URL of the provider's entry for the endpoint, without its query
	Problem   string // why the file cannot be read
	Off       []HookSwitch
}

// HookSwitch is something in a file that keeps hooks from running.
type HookSwitch struct {
	File    string
	Line    int
	Setting string
	Folder  string // of the project in which it does so; empty for everywhere
}

func (s HookSwitch) String() string {
	return s.Setting + " on line " + strconv.Itoa(s.Line) + " of " + s.File
}

// HookSetup reads the state of a provider's hooks, for the user and in the given project folders.
func (m Machine) HookSetup(p capability.Provider, folders ...string) HookSetup {
	setup := HookSetup{File: m.HooksFile(p), Complete: true}
	hooks, err := configfile.Read(setup.File)
	if err != nil && !configfile.Absent(err) {
		setup.Problem = err.Error()
	}
	for _, event := range hookEvents(p) {
		own := ownHandlers(p, hooks.Get("hooks", event))
		for _, h := range own {
			setup.Line = cmp.Or(setup.Line, bareLine(h.Get("command").Text()))
		}
		// A matcher leaves tools out, and nobody waits for an asynchronous hook.
		hooked := slices.ContainsFunc(own, func(h configfile.Node) bool {
			matcher := hooks.Get(h.Path()[:3]...).Get("matcher").Text()
			return (matcher == "" || matcher == "*" || matcher == ".*") && !h.Get("async").Is(true)
		})
		setup.Complete = setup.Complete && hooked
		setup.Guarding = setup.Guarding || hooked && event == hookEvents(p)[0]
		setup.Reporting = setup.Reporting || hooked && phaseOf(event) == After
	}
	setup.Terminal = strings.Contains(setup.Line, terminalFlag)

	servers, _ := configfile.Read(m.ServersFile(p)) // the catalog reports a broken one
	if address := servers.Get(endpointPath(p)...).Get("url").Text(); localEndpoint(address) {
		setup.Endpoint, _, _ = strings.Cut(address, "?")
	}
	if p == capability.Codex {
		for _, hook := range codexHooks(hooks) {
			setup.Untrusted = setup.Untrusted || !hook.trusted(servers)
			setup.switchedOff(hook.state(servers).Get("enabled"), false, "")
		}
	}
	if p == capability.Claude && hooks != nil && hooks.Comments+hooks.Commas > 0 {
		setup.Off = append(setup.Off, HookSwitch{
			File: setup.File, Line: cmp.Or(hooks.Comments, hooks.Commas), Setting: "a comment or trailing comma (Claude Code then ignores the file)",
		})
	}
	for _, file := range m.switchFiles(p) {
		setup.readSwitches(p, file, "")
	}
	for _, folder := range folders {
		for _, name := range projectSwitchFiles(p) {
			if file := filepath.Join(folder, name); !slices.Contains(m.switchFiles(p), file) {
				setup.readSwitches(p, file, folder)
			}
		}
	}
	return setup
}

func (s *HookSetup) readSwitches(p capability.Provider, path, folder string) {
	file, _ := configfile.Read(path) // a file that cannot be read switches nothing
	switch p {
	case capability.Claude:
		s.switchedOff(file.Get("disableAllHooks"), true, folder)
		if filepath.Base(path) == "managed-settings.json" {
			s.switchedOff(file.Get("allowManagedHooksOnly"), true, folder)
		}
	case capability.Codex:
		s.switchedOff(file.Get("features", "hooks"), false, folder)
		s.switchedOff(file.Get("features", "codex_hooks"), false, folder)
		if filepath.Base(path) == "requirements.toml" {
			s.switchedOff(file.Get("allow_managed_hooks_only"), true, folder)
		}
	default:
		s.switchedOff(file.Get("hooksConfig", "enabled"), false, folder)
		disabled := file.Get("hooksConfig", "disabled")
		if slices.ContainsFunc(disabled.Texts(), func(name string) bool { return name == hookName || runsInterlock(name, p) }) {
			s.Off = append(s.Off, HookSwitch{path, disabled.Line(), "hooksConfig.disabled", folder})
		}
	}
}

func (s *HookSetup) switchedOff(setting configfile.Node, when bool, folder string) {
	if setting.Is(when) {
		s.Off = append(s.Off, HookSwitch{setting.File(), setting.Line(), strings.Join(setting.Path(), ".") + " = " + setting.Text(), folder})
	}
}

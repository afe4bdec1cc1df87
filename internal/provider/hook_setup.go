package provider

import (
	"cmp"
	"path/filepath"
	"slices"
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
	for _, file := range append(m.switchFiles(p), m.dropIns(p)...) {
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

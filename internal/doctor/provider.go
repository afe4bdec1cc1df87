package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/hook"
	"interlock/internal/provider"
)

// provider checks one provider's entry for the endpoint, and its hooks.
func (e examination) provider(ctx context.Context, st hook.Standing) []Check {
	if hook.CheckProvider(st.Provider) != nil || !st.Present && st.Endpoint == "" {
		return nil
	}
	connect := "`interlock connect " + string(st.Provider)
	if st.Terminal {
		connect += " --ask-in-terminal"
	}
	connect += "`"
	checks := []Check{e.entry(st, connect), hooksInstalled(st, connect)}
	if st.Line == "" {
		return checks
	}
	return append(checks, hooksOn(st), e.hookRuns(ctx, st, connect), hookSeen(st))
}

func (e examination) entry(st hook.Standing, connect string) Check {
	q, access, file := question{st.Provider.Title(), "Endpoint entry"}, e.station.Settings.View().Access, e.Machine.ServersFile(st.Provider)
	if _, err := configfile.Read(file); err != nil && !configfile.Absent(err) {
		return q.no(err.Error(), "Repair that file.")
	}
	switch {
	case st.Endpoint == "" && !access.On:
		return q.notChosen("There is none, and agent access is off.", "")
	case st.Endpoint == "":
		return q.notChosen("There is none in "+file+".", "To add it, run "+connect+".")
	case strings.Replace(st.Endpoint, "//localhost:", "//127.0.0.1:", 1) != access.URL():
		return q.no("It names "+st.Endpoint+", but the endpoint is "+access.URL()+".", "With agent access on, run "+connect+".")
	}
	return q.yes("In " + file + ".")
}

func hooksInstalled(st hook.Standing, connect string) Check {
	q := question{st.Provider.Title(), "Hooks installed"}
	switch {
	case st.Problem != "":
		return q.no(st.Problem, "Repair that file.")
	case st.Line == "":
		return q.notChosen("It is not connected.", "To govern it, run "+connect+".")
	case !st.Complete:
		return q.no("They do not run at every event, or not for every tool.", "Run "+connect+".")
	}
	return q.yes("In " + st.File + ".")
}

func hooksOn(st hook.Standing) Check {
	q := question{st.Provider.Title(), "Hooks switched on"}
	// A switch that holds everywhere comes before a project's.
	if len(st.Off) > 0 {
		off := st.Off[max(0, slices.IndexFunc(st.Off, func(off provider.HookSwitch) bool { return off.Folder == "" }))]
		return q.no("They are switched off by "+off.String()+".", "Change that line.")
	}
	if st.Untrusted {
		return q.no("Codex skips hooks that you have not trusted.", "Type /hooks in Codex, or run `interlock connect codex --trust`.")
	}
	if st.Provider == capability.Codex {
		return q.yes("Codex trusts them, and no setting switches them off.")
	}
	return q.yes("No setting switches them off.")
}

// hookRuns runs only the line that connect would write, never one that a file supplies.
func (e examination) hookRuns(ctx context.Context, st hook.Standing, connect string) Check {
	q, installer := question{st.Provider.Title(), "Hook answers"}, e.Installer()
	command := installer.Command(st.Provider, st.Terminal)
	if st.Line != e.Machine.HookLine(command) {
		return q.unknown("Its command is not the one that this Interlock writes for this data folder, so it was not run.", "To replace it, run "+connect+".")
	}
	if err := installer.TestRun(ctx, command); err != nil {
		return q.no("Its test run failed: "+err.Error(), "Run `interlock update`.")
	}
	return q.yes("Its command passed a test run.")
}

// hookSeen is the only check that says anything of the provider's own process.
func hookSeen(st hook.Standing) Check {
	q := question{st.Provider.Title(), "Hook was called"}
	if st.Seen.IsZero() {
		return q.unknown("Not yet.", "Start a new session of "+st.Provider.Title()+", and have it run a command.")
	}
	return q.yes("Last at " + st.Seen.Format(time.DateTime) + ".")
}

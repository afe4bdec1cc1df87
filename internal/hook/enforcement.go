package hook

import (
	"context"
	"os"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// State is what the evidence says of a provider's hooks.
type State string

// The states.
const (
	Enforced     State = "Enforced"
	ObservedOnly State = "Observed only"
	Unsupported  State = "Unsupported"
	Unknown      State = "Unknown"
)

// Finding is a state with its evidence or, for Unknown, with the check that would tell.
type Finding struct {
	State State
	Why   string
	Event int64 // the event that shows it, if one does
}

// Standing is how one provider on one host is governed.
type Standing struct {
	Host     string
	Provider capability.Provider
	Present  bool // it has a folder of settings here
	provider.HookSetup
	Current    bool      // connecting again would change nothing about the hooks
	Seen       time.Time // when the hook last ran; zero if it never has
	Finding              // for the provider as a whole
	Categories []Finding // in the order of policy.Categories
}

// Enforcement returns the standing of each provider that has hooks or is present,
// in the project with that id or, if it is empty, anywhere.
func (s *Service) Enforcement(ctx context.Context, actor account.Actor, project string) ([]Standing, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	view := s.Settings.View()
	var folders []string
	for i := range view.Projects {
		if folder := view.Folder(&view.Projects[i]); folder != "" && (project == "" || project == view.Projects[i].ID) {
			folders = append(folders, folder)
		}
	}
	host := "this computer"
	if s.Fleet != nil {
		host = s.Fleet.Name(s.Journal.Host())
	}
	var standings []Standing
	for _, p := range append(provider.Hooked(), capability.Copilot, capability.ClaudeDesktop) {
		_, err := os.Stat(s.Machine.UserDir(p))
		standing := Standing{Host: host, Provider: p, Present: err == nil}
		if CheckProvider(p) == nil {
			standing.HookSetup = s.Machine.HookSetup(p, folders...)
			if err := s.weigh(ctx, &standing, project != ""); err != nil {
				return nil, err
			}
		} else if standing.Present {
			standing.Finding = Finding{State: Unsupported, Why: "Interlock has no hook for it. Only its calls through the endpoint are governed."}
			standing.Categories = slices.Repeat([]Finding{standing.Finding}, len(policy.Categories))
		} else {
			continue
		}
		standings = append(standings, standing)
	}
	return standings, nil
}

func (s *Service) weigh(ctx context.Context, st *Standing, inProject bool) error {
	latest := func(filter journal.Filter) (journal.Entry, error) {
		filter.Host, filter.Route, filter.Provider, filter.Limit = s.Journal.Host(), journal.RouteHook, st.Provider, 1
		page, err := s.Journal.Query(ctx, filter)
		if len(page.Entries) == 0 {
			return journal.Entry{}, err
		}
		return page.Entries[0], err
	}
	seen, err := latest(journal.Filter{})
	if err != nil {
		return err
	}
	// A report of what has already run does not show that the hook is asked first.
	asked := seen
	for _, filter := range []journal.Filter{{Decision: policy.Allow}, {Decision: policy.Deny}, {Kind: journal.KindObservation}} {
		if asked.ID == 0 || asked.Result == journal.RanUnchecked {
			if asked, err = latest(filter); err != nil {
				return err
			}
		}
	}
	_, missing := os.Stat(s.StableProgram())
	ours := st.Line == s.Machine.HookLine(s.Command(st.Provider, st.Terminal))
	st.Seen, st.Current = seen.Time, ours && st.Complete && missing == nil
	// Another command may report to another station, so it counts only once it has been seen here.
	if file, err := os.Stat(st.File); err == nil && !ours && seen.Time.Before(file.ModTime()) {
		seen = journal.Entry{}
	}
	st.Finding = st.overall(seen, asked, inProject, ours && missing != nil)
	for _, category := range policy.Categories {
		finding := st.Finding
		if finding.State == Enforced {
			if finding, err = st.inCategory(category, latest); err != nil {
				return err
			}
		}
		st.Categories = append(st.Categories, finding)
	}
	return nil
}

func (st *Standing) overall(seen, asked journal.Entry, inProject, programGone bool) Finding {
	unknown := func(next string) Finding { return Finding{State: Unknown, Why: next} }
	off := slices.IndexFunc(st.Off, func(off provider.HookSwitch) bool { return off.Folder == "" || inProject })
	switch {
	case st.Problem != "":
		return unknown("Repair " + st.Problem)
	case st.Line == "":
		return unknown("Connect it.")
	case programGone:
		return unknown("The hook's program is gone. Connect it again.")
	case off >= 0:
		return unknown("Hooks are switched off by " + st.Off[off].String() + ".")
	case st.Untrusted:
		return unknown("Codex skips the hooks until you trust them: type /hooks in Codex.")
	case !st.Guarding && !st.Reporting:
		return unknown("The hook does not run before every tool. Connect it again.")
	case seen.ID == 0:
		return unknown("The hook has not run yet. Start a new session of " + st.Provider.Title() + ".")
	case !st.Guarding:
		return Finding{ObservedOnly, "The hook runs after tools, but not before every one. Connect it again.", seen.ID}
	case asked.ID == 0:
		return Finding{ObservedOnly, "The hook has been seen only after tools ran.", seen.ID}
	}
	return Finding{Enforced, "The hook is installed and switched on, and has run.", asked.ID}
}

// inCategory looks for evidence against a hook that is otherwise enforcing. A
// call that got past it counts until a later one was checked first and ran.
func (st *Standing) inCategory(category policy.Category, latest func(journal.Filter) (journal.Entry, error)) (Finding, error) {
	if category == policy.Scripts || category == policy.Deploy {
		category = policy.Shell // they are read from the same lines
	}
	var last journal.Entry
	for _, result := range []journal.Result{journal.Success, journal.Error, journal.Ran, journal.DeniedButRan, journal.RanUnchecked} {
		entry, err := latest(journal.Filter{Category: category, Result: result})
		if err != nil {
			return Finding{}, err
		}
		if entry.ID > last.ID {
			last = entry
		}
	}
	switch {
	case last.Result.Unadmitted():
		return Finding{ObservedOnly, "The latest call reads “" + string(last.Result) + "”.", last.ID}, nil
	case category == policy.Network && st.Provider == capability.Codex:
		return Finding{State: Enforced, Why: "For commands. Its web search reaches no hook."}, nil
	case category == policy.Skills && !st.Complete:
		return Finding{State: Unknown, Why: "A skill typed in a prompt may not be seen. Connect it again."}, nil
	case category == policy.Skills && st.Provider == capability.Cursor && last.ID == 0:
		return Finding{State: Unknown, Why: "Cursor has no event for skills. Have it use one, to see whether its read is checked."}, nil
	}
	return st.Finding, nil
}

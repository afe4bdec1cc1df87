package catalog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

func (p patient) title() string { return p.place.Provider.Title() }

func (p patient) answering() Check { return passed("This is the computer that is answering.") }

func (p patient) providerReady() Check {
	if p.place.Connected() {
		check := passed("Agent access is on.")
		if !p.x.view.Access.On {
			check = failed(capability.LayerPolicy, "Agent access is off, so the endpoint is closed.", "Switch on agent access on the Agent page.")
		}
		check.Help = "agent"
		return check
	}
	switch install := p.scanner.Install(p.place.Provider); {
	case install.Program == "" && install.Settings == "":
		return failed(capability.LayerProvider, "Neither the program nor the user settings of "+p.title()+" are on this host.", "Install "+p.title()+" here.")
	case install.Program == "":
		return unknown("Its settings are in "+install.Settings+", but its program is not on Interlock's PATH.", "Check that "+p.title()+" starts.")
	case install.SignedIn != capability.Yes:
		return unknown("It is installed at "+install.Program+". No file shows a sign-in, which may be in the system's keychain.", "Open "+p.title()+" and check that it is signed in.")
	default:
		return passed("It is installed at " + install.Program + ", and has a sign-in in " + install.SignIn + ". Whether that is still valid cannot be seen.")
	}
}

func (p patient) published() Check {
	if p.place.Connected() {
		return p.offered()
	}
	if p.place.Off != "" {
		return failed(capability.LayerProvider, p.place.Off, "Change that one setting in "+p.title()+". No rule in Governance can override it.")
	}
	for _, except := range p.place.Except {
		if project := p.x.view.ProjectAt(except.Project); project != nil && project.ID == p.project {
			return failed(capability.LayerProvider, "In this project: "+except.Reason, "Change that one setting in "+p.title()+".")
		}
	}
	if p.place.Waiting != "" {
		return unknown(p.place.Waiting, "Open "+p.title()+" there, and answer its question.")
	}
	for _, problem := range p.x.problems() {
		if problem.Source == p.place.Source || filepath.Dir(problem.Source) == p.place.Source {
			return unknown(problem.Source+": "+problem.Message, "Mend that file, since "+p.title()+" may be skipping it.")
		}
	}
	detail := "It is in " + p.place.Source + "."
	if n := len(p.place.Except); n > 0 && p.project == "" && !p.agent {
		detail += fmt.Sprintf(" Projects that do not use it: %d. In %s: %s", n, p.place.Except[0].Project, p.place.Except[0].Reason)
	}
	return passed(detail)
}

// offered leaves a server that is not approved to the Governance check.
func (p patient) offered() Check {
	approved := p.x.standing(p.place)
	if approved == nil {
		return passed("It is registered at the endpoint.")
	}
	var closed capability.Area
	open := 0
	for _, tool := range approved.Tools {
		switch area := tool.area(); {
		case p.place.hides(tool.Name):
		case p.x.view.Access.Has(area.ID):
			open++
		default:
			closed = area
		}
	}
	check := passed(fmt.Sprintf("Tools in open areas: %d of %d.", open, len(approved.Tools)))
	if closed.ID != "" {
		check = failed(capability.LayerPolicy, check.Detail+" "+closed.Title+" is off, so its tools are absent.", "Switch on "+closed.Title+" on the Agent page, if agents need those tools.")
		if open > 0 {
			check.Finding, check.Layer = capability.Yes, ""
		}
	}
	check.Help = "agent"
	return check
}

func (p patient) governed() Check {
	e, verdict := p.entry, p.x.view.Stack(p.project).Decide(p.entry.action())
	if !p.place.Connected() && !p.guarded() {
		return Check{Finding: capability.Yes, Help: "hooks", Detail: "Interlock's hooks do not run in a session of " + p.title() +
			" that you start yourself, so no rule stops it there. Where they do run, as in a Task, the decision is " + verdict.Decision.Title() + "."}
	}
	switch blocks := p.place.Connected() || verdict.Decision == policy.Ask; {
	case verdict.Decision == policy.Deny && e.state == StateRejected:
		return failed(capability.LayerPolicy, verdict.Reason, "Ask a reviewer to look at this digest again.")
	case verdict.Decision == policy.Deny:
		return failed(capability.LayerPolicy, verdict.Reason, "Ask an admin to change that one rule in Governance.")
	case blocks && e.changed != "":
		return failed(capability.LayerPolicy, e.changed, "Have a reviewer read the change and approve the new digest.")
	case blocks && !e.pinned:
		return failed(capability.LayerPolicy, "No approval covers this digest. "+verdict.Reason, "Have a reviewer approve this digest.")
	case verdict.Decision == policy.Ask:
		return passed(verdict.Reason + " Each use waits in Approvals, and is denied if nobody answers.")
	}
	return passed(verdict.Reason)
}

// guarded reports whether the provider asks Interlock before each tool.
func (p patient) guarded() bool {
	if !slices.Contains(provider.Hooked(), p.place.Provider) {
		return false
	}
	setup := p.machine.HookSetup(p.place.Provider)
	return setup.Guarding && !setup.Untrusted && len(setup.Off) == 0
}

func (p patient) sandboxFits() Check {
	if p.place.Connected() {
		return passed("Interlock starts it outside every provider's sandbox.")
	}
	switch sandbox := p.scanner.In(p.place.Provider, p.place.Folder).Sandbox(); sandbox.Mode {
	case "off", "disabled", "danger-full-access":
		return passed("The sandbox of " + p.title() + " is off in " + sandbox.Source + ".")
	case "":
		return unknown("No file sets the sandbox of "+p.title()+", so its default or a flag decides.", "Look at the sandbox of the session that fails.")
	default:
		return unknown("The sandbox of "+p.title()+" is "+sandbox.Mode+" in "+sandbox.Source+". What it blocks is not reported.",
			"Compare what the sandbox allows with the paths and addresses on the card, and open only those.")
	}
}

func (p patient) starts() Check {
	if p.place.Server == nil {
		return Check{}
	}
	// A provider has its own environment, so only at the endpoint is Interlock's the one that counts.
	inHere := func(layer capability.Layer, detail, fix string) Check {
		if p.place.Connected() {
			return failed(layer, detail, fix)
		}
		return unknown("Under Interlock: "+detail+" "+p.title()+" may have another environment.", fix)
	}
	if found := p.startObstacle(p.place); p.lastLoaded(p.place) != nil && (found.Cause == "" || found.Likely) {
		said := p.place.loadWords() + " That was at " + p.place.Loaded.Time.Local().Format(time.DateTime) + "."
		if own := p.place.loadObstacle(); own.Cause != "" {
			return failed(capability.LayerInitialization, strings.TrimSpace(said+" "+found.Detail), cmp.Or(found.Fix, own.Fix))
		}
		return passed(said)
	} else if found.Likely {
		return inHere(capability.LayerInitialization, found.Detail, found.Fix)
	} else if found.Cause != "" {
		return failed(capability.LayerInitialization, found.Detail, found.Fix)
	}
	r := p.x.receipt(p.entry.Ref)
	if r == nil || r.Layer == capability.LayerPolicy || r.Fingerprint != p.place.Fingerprint {
		return unknown("It has not been started with this configuration.", "Choose Check now, or have a reviewer inspect it.")
	}
	when := r.Time.Format(time.DateTime)
	switch {
	case !r.Initialized:
		return inHere(r.Layer, "It failed to start at "+when+": "+r.Error, "Mend the cause that the receipt on its card shows, then choose Check now.")
	case !p.place.Connected():
		return unknown("Interlock could start it at "+when+". That says nothing of "+p.title()+".", "Look at the list of servers in "+p.title()+".")
	}
	return passed("Interlock started it at " + when + ".")
}

func (p patient) lastCallEnded() Check {
	next := firstCall(p.place.Provider, p.place)
	if p.last == nil {
		return unknown("No call was observed.", next)
	}
	call := p.last.Name + " at " + p.last.Time.Local().Format(time.DateTime)
	result := p.last.Result
	switch {
	case result == journal.NotRun && p.last.Revision != p.x.view.Revision:
		return unknown(call+" was refused, but the settings have changed since.", next)
	case result == journal.NotRun && p.last.Asked:
		return failed(capability.LayerPolicy, call+" was not run: "+p.last.Reason, "Answer its Ask in Approvals while the agent waits.")
	case result == journal.NotRun:
		return failed(capability.LayerPolicy, call+" was refused: "+p.last.Reason, "Ask an admin to change that one rule in Governance.")
	case result == journal.Error || result == journal.Failed:
		return failed(cmp.Or(p.last.Layer, capability.LayerExecution), call+" failed. "+p.last.Detail, "Read that call in Events. It was admitted, so no rule needs changing.")
	case result.Confirmed():
		return passed(call + " ran.")
	}
	return unknown(call+" was admitted, and its outcome is "+string(result)+".", "Check whether it took effect before sending it again.")
}

package task

import (
	"cmp"
	"context"
	"os"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/settings"
)

// site is what a check found on this host.
type site struct {
	folder, program string
	requests        []string // one for each selection, in words for the model
	leftOff         []string // see [selectionCheck.unapproved]
	untrusted       bool     // by Claude Code, if that is the provider
	missing         []Cause
}

// Check implements [Host]. It reads the disk, not the stored catalog.
func (r *Runner) Check(ctx context.Context, need Need) ([]Cause, error) {
	found, err := r.survey(ctx, need)
	return found.missing, err
}

func (r *Runner) survey(ctx context.Context, need Need) (found site, err error) {
	lacks := func(why *Cause) { found.missing = append(found.missing, *why) }
	if checkProvider(need.Provider) != nil {
		lacks(cause(CauseProgram, capability.LayerProvider, "This host's Interlock cannot run %.40q.", need.Provider))
		return found, nil
	}
	scanner, view := provider.NewScanner(r.Machine), r.Settings.View()
	if found.program = r.Machine.Program(need.Provider); found.program == "" {
		lacks(cause(CauseProgram, capability.LayerProvider,
			"%s is not installed on this host: there is no `%s` on the PATH that Interlock was started with. Install it, or hand the Task to another host.",
			need.Provider.Title(), need.Provider))
	}
	var why *Cause
	if found.folder, why = folderOf(view, need.Project); why != nil {
		lacks(why)
		return found, nil
	}
	for _, off := range r.Machine.RunBlocked(need.Provider, found.folder) {
		lacks(cause(CauseHooks, capability.LayerProvider, "Interlock's hooks are switched off by %s, and no Task runs without them.", off))
	}
	if need.Provider == capability.Claude {
		trust := r.Machine.ClaudeTrust(found.folder)
		if found.untrusted = !trust.Given; trust.Needed != "" {
			lacks(cause(CauseUntrusted, capability.LayerProvider,
				"Claude Code has not been told to trust %s, whose own settings could run commands outside Governance: see %s. If you trust them, run `claude` there once and say so.",
				found.folder, trust.Needed))
		}
	}
	c := selectionCheck{r.Catalog, view, need, r.Catalog.In(need.Provider, found.folder), scanner.In(need.Provider, found.folder), found.untrusted}
	for _, ref := range need.Selections {
		var request string
		if ref.Kind == capability.Skill {
			request, why = c.skill(ref)
		} else if request, why, err = c.server(ctx, ref); err != nil {
			return found, err
		}
		if found.requests = append(found.requests, request); why != nil {
			lacks(why)
		}
	}
	found.leftOff, err = c.unapproved(ctx)
	return found, err
}

func folderOf(view *settings.View, id string) (string, *Cause) {
	project, err := view.Project(id)
	if err != nil {
		return "", cause(CauseFolder, capability.LayerInitialization, "This host does not know the Task's project. It was removed, or has not reached the host yet.")
	}
	folder := view.Folder(project)
	if folder == "" {
		return "", cause(CauseFolder, capability.LayerInitialization, "%s has no folder on this host. Give it one on the project's page.", project.Name)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", cause(CauseFolder, capability.LayerInitialization, "The folder %s is gone. Bring it back, or give %s another on its page.", folder, project.Name)
	}
	return folder, nil
}

// selectionCheck holds selections against what a provider would load now. Each method
// returns the request for the model, or the reason why the selection does not hold.
type selectionCheck struct {
	catalog   *catalog.Catalog
	view      *settings.View
	need      Need
	names     catalog.Resolver
	disk      provider.Lookup
	untrusted bool
}

func (c selectionCheck) skill(ref catalog.Ref) (string, *Cause) {
	skill, found := c.disk.Skill(ref.Name)
	if !found {
		return "", gone(ref, "It is in none of the folders from which "+c.need.Provider.Title()+" loads skills for this project.")
	}
	if c.untrusted {
		if why := c.disk.SkillNeedsTrust(skill.NativeName()); why != "" {
			return "", cause(CauseUntrusted, capability.LayerProvider, "%s cannot be used. %s", label(ref), why)
		}
	}
	return "the skill `" + skill.NativeName() + "`, in " + skill.Source, c.judge(ref, skill.Off, c.names.Skill(skill.NativeName()).Action)
}

func (c selectionCheck) server(ctx context.Context, ref catalog.Ref) (string, *Cause, error) {
	native := c.disk.Servers(func(s *provider.Server) bool { return s.Name == ref.Name })
	served := c.catalog.Connected().Servers
	i := slices.IndexFunc(served, func(s *catalog.Server) bool {
		return s.Name == ref.Name && (s.Project == "" || s.Project == c.need.Project)
	})
	switch {
	case i >= 0 && (len(native) == 0 || served[i].Digest == ref.Digest):
		action := policy.Action{Category: policy.MCP, Name: ref.Name, Digest: served[i].Digest}
		if served[i].Changed() != "" {
			action.Digest = ""
		}
		return "the tools of `" + ref.Name + "`, which the MCP server `" + provider.EndpointName + "` serves", c.judge(ref, cmp.Or(closed(c.view.Access), served[i].Obstacle().Detail), action), nil
	case len(native) == 0:
		return "", gone(ref, c.need.Provider.Title()+" is not set up with it for this project, and it is not an approved server behind the endpoint."), nil
	}
	resolved, err := c.names.Server(ctx, native[0].NativeName(), "")
	return "the MCP server `" + native[0].NativeName() + "`", c.judge(ref, unloaded(c.need.Provider, ref.Kind, native[0].Off, native[0].Waiting), resolved.Action), err
}

// unloaded says why a run would lack something that its provider has. Codex leaves out a server that waits for a person.
func unloaded(p capability.Provider, kind capability.Kind, off, waiting string) string {
	if off == "" && p == capability.Codex && kind == capability.MCP {
		return waiting
	}
	return off
}

// unapproved names the servers in a project's files that nobody has agreed to start. Claude Code asks
// about them in a terminal, but not when headless, and an agent can write any command into such a file.
func (c selectionCheck) unapproved(ctx context.Context) (names []string, err error) {
	if c.need.Provider != capability.Claude {
		return nil, nil
	}
	for _, server := range c.disk.Servers(func(s *provider.Server) bool { return s.Scope == provider.ScopeProject && s.Off == "" }) {
		resolved, err := c.names.Server(ctx, server.NativeName(), "")
		if err != nil {
			return nil, err
		}
		agreed := !c.untrusted && server.Waiting == "" || slices.Contains(c.need.Selections, catalog.Ref{Kind: capability.MCP, Name: server.Name, Digest: server.Digest})
		decision := c.view.Stack(c.need.Project).Decide(resolved.Action).Decision
		if !resolved.Own && (decision == policy.Deny || decision != policy.Allow && !agreed) {
			names = append(names, server.NativeName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// judge lets an Ask pass: the call itself will put it to a person.
func (c selectionCheck) judge(ref catalog.Ref, off string, present policy.Action) *Cause {
	switch verdict := c.view.Stack(c.need.Project).Decide(present); {
	case verdict.Decision == policy.Deny:
		return cause(CauseDenied, capability.LayerPolicy, "%s is not allowed for this Task. %s", label(ref), verdict.Reason)
	case off != "":
		return gone(ref, off)
	case present.Digest != ref.Digest:
		return cause(CauseChanged, capability.LayerInitialization,
			"%s on this host is not the one that was selected (%s). Look at its card, and select it as it is now.", label(ref), ref.Digest.Short())
	}
	return nil
}

func gone(ref catalog.Ref, why string) *Cause {
	return cause(CauseGone, capability.LayerInitialization, "%s is not available on this host. %s", label(ref), why)
}

package hook

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// Endpoint is what this process serves at /mcp.
type Endpoint interface {
	// Action returns what the endpoint would put to the gate for a call of the
	// tool with that name, or false if it has no such tool now.
	Action(tool string) (gate.Action, bool)
}

// identify resolves the call's names, from the disk as it is now.
func (s *Service) identify(ctx context.Context, c *call, at place) ([]gate.Action, error) {
	names, use := s.Catalog.In(c.Provider, cmp.Or(c.Root, c.Dir)), c.Use
	env := at.env
	env.Skill = s.skillAt(names, at)
	action := gate.Action{Subject: policy.Action{Env: env}, Arguments: c.Input}
	subject := &action.Subject
	switch use.Kind {
	case provider.RunsShell, provider.RunsPowerShell:
		subject.Category, subject.Line, subject.PowerShell = policy.Shell, use.Line, use.Kind == provider.RunsPowerShell
		action.Arguments = []byte(use.Line)
	case provider.WritesFiles:
		subject.Category, subject.Paths = policy.FileWrites, use.Paths
	case provider.Fetches:
		if subject.Category, subject.URLs = policy.Network, use.URLs; len(use.URLs) == 0 {
			action.Name = c.ToolName
		}
	case provider.StartsAgent:
		subject.Category, subject.Name = policy.Agents, use.Names[0]
	case provider.CallsMCP:
		return s.serverCall(ctx, c, names, env)
	case provider.Ungoverned:
		if c.run == nil || !c.Unjudged() {
			return nil, nil
		}
		action.Name, action.Decide = c.ToolName, denyUnjudged
	default:
		return s.skillUses(c, names, env), nil
	}
	subject.Native = names.Denies()
	return []gate.Action{action}, nil
}

// skillAt knows the skills that the provider loads. One that it does not load is
// just files, unless its folder's name is denied.
func (s *Service) skillAt(names catalog.Resolver, at place) func(string) (policy.Skill, bool) {
	return func(path string) (policy.Skill, bool) {
		if skill, ok := names.SkillAt(path); ok {
			return skill, true
		}
		skill, ok := at.env.Skill(path)
		return skill, ok && s.Settings.View().Stack(at.caller.Project).Decide(policy.Action{Category: policy.Skills, Name: skill.Name}).Decision == policy.Deny
	}
}

// skillUses identifies a skill's own tool, a prompt and a read.
func (s *Service) skillUses(c *call, names catalog.Resolver, env policy.Env) []gate.Action {
	inData, files := c.reads(s.Data, env)
	if inData != "" && c.Use.Kind == provider.ReadsFiles {
		return []gate.Action{{Name: c.ToolName, Subject: policy.Action{Category: policy.FileWrites, Env: env}, Arguments: c.Input, Decide: denyRead(inData)}}
	}
	var actions []gate.Action
	add := func(subject policy.Action) {
		if slices.ContainsFunc(actions, func(a gate.Action) bool { return a.Name == subject.Name && a.Subject.Digest == subject.Digest }) {
			return
		}
		subject.Env = env
		action := gate.Action{Name: subject.Name, Subject: subject, Arguments: c.Input}
		if c.Phase == provider.Prompted { // the rest of a prompt is the person's own business
			action.Arguments = []byte(subject.Name + ", typed in a prompt")
		}
		actions = append(actions, action)
	}
	named := c.Use.Names
	if c.Use.Kind == provider.MentionsSkill {
		named = provider.NewScanner(s.Machine).In(c.Provider, c.Dir).Skills(named)
	}
	for _, name := range named {
		resolved := names.Skill(name)
		if !resolved.Found { // it may lie in a folder below the session's
			resolved = s.Catalog.In(c.Provider, c.Dir).Skill(name)
		}
		add(resolved.Action)
	}
	if c.headless && c.run.Untrusted && c.Use.Kind == provider.UsesSkill {
		if why := provider.NewScanner(s.Machine).In(c.Provider, cmp.Or(c.Root, c.Dir)).SkillNeedsTrust(named[0]); why != "" {
			actions[0].Decide = func(policy.Stack, policy.Action) policy.Verdict { return protected(named[0], why) }
		}
	}
	for _, file := range files {
		if skill, ok := env.Skill(file); ok {
			add(policy.Action{Category: policy.Skills, Name: skill.Name, Digest: skill.Digest, Changed: skill.Changed, Native: names.Denies()})
		}
	}
	return actions
}

func (s *Service) serverCall(ctx context.Context, c *call, names catalog.Resolver, env policy.Env) ([]gate.Action, error) {
	var resolved catalog.Resolved
	var err error
	switch use := c.Use; {
	case use.Joined == "":
		resolved, err = names.Server(ctx, use.Server, use.Tool)
	case c.Provider == capability.Gemini:
		resolved, err = names.Joined(ctx, use.Joined, "_")
	default:
		resolved, err = names.Joined(ctx, use.Joined, "__")
	}
	if err != nil {
		return nil, err
	}
	action := gate.Action{Name: resolved.Name, Subject: resolved.Action}
	if resolved.Tool != "" {
		action.Name += "__" + resolved.Tool
	}
	if resolved.Own || !resolved.Found && c.callsGivenEndpoint(resolved.Name) {
		if s.Endpoint == nil {
			return nil, fault.New(fault.Unavailable, "Interlock is not running, so its endpoint is closed. Have the person start it with `interlock serve`.")
		}
		var served bool
		if action, served = s.Endpoint.Action(resolved.Tool); !served {
			return nil, nil // the endpoint refuses it, or judges it if it is a resource's read
		}
		action.HandOver = true
	}
	action.Subject.Env, action.Arguments = env, c.Input
	return []gate.Action{action}, nil
}

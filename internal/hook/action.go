package hook

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/policy/disk"
	"interlock/internal/provider"
)

// skillFile is the file whose reading is a use of its skill.
const skillFile = "SKILL.md"

// place is where a call happens.
type place struct {
	caller journal.Caller
	env    policy.Env
}

// place goes by the folder that the session works on: an agent chooses the
// folder of each call, and must not choose its policy with it.
func (s *Service) place(c *call) place {
	view, root := s.Settings.View(), cmp.Or(c.Root, c.Dir)
	project := view.ProjectAt(root)
	if project == nil && c.Dir != root {
		project = view.ProjectAt(c.Dir)
	}
	if c.headless { // its folder may have been changed since the run began
		own, _ := view.Project(c.run.Project)
		project = cmp.Or(own, project)
	}
	at := place{caller: c.caller()}
	var folder string
	if project != nil {
		at.caller.Project, folder = project.ID, view.Folder(project)
	}
	if at.env = disk.Env(root, folder, s.Machine.Home); c.Dir != root && c.Dir != "" {
		at.env.Dir = at.env.Resolve(filepath.ToSlash(c.Dir))
	}
	return at
}

// concerns reports whether the call needs the station. Most reads and prompts do not.
func (c *call) concerns(data string) bool {
	switch c.Use.Kind {
	case provider.Ungoverned:
		return c.Phase == provider.Started || c.Name == probeEvent
	case provider.MentionsSkill:
		return len(c.Use.Names)+len(c.Use.Paths) > 0
	case provider.ReadsFiles:
		protected, skills := c.reads(data, disk.Env(c.Dir, c.Dir, ""))
		return protected != "" || len(skills) > 0 || slices.ContainsFunc(c.Use.Paths, func(p string) bool { return strings.HasPrefix(p, "~") })
	default:
		return true
	}
}

// reads finds, among the call's paths, one in the data folder and those of skills' instructions.
func (c *call) reads(data string, env policy.Env) (protected string, skills []string) {
	for _, written := range c.Use.Paths {
		name := env.Locate(written)
		if env.Holds(data, name) {
			protected = name
		} else if strings.EqualFold(path.Base(name), skillFile) || strings.EqualFold(filepath.Base(written), skillFile) {
			skills = append(skills, name)
		}
	}
	return protected, skills
}

// key ties a call's later events to its row: its fingerprint, and its id if all of them have it.
func (c *call) key() string {
	if c.Provider == capability.Cursor {
		return c.Fingerprint()
	}
	return c.Fingerprint() + " " + c.CallID
}

func fingerprintOf(key string) string {
	fingerprint, _, _ := strings.Cut(key, " ")
	return fingerprint
}

// actions identifies what the call does. Only a prompt or a read can be several things, or none.
func (s *Service) actions(ctx context.Context, c *call) ([]gate.Action, error) {
	at := s.place(c)
	actions, err := s.identify(ctx, c, at)
	for i := range actions {
		action := &actions[i]
		action.Caller, action.Key = at.caller, c.key()
		if c.run != nil && c.WidensSandbox() {
			action.Decide = denyWidening
		}
		if i > 0 {
			action.Key += " " + action.Name
		}
		// A line names its files, so the gate's own second look finds what changed in them.
		if category := action.Subject.Category; (category == policy.MCP || category == policy.Skills) && !action.HandOver {
			action.Recheck = func() (policy.Action, error) {
				again, err := s.identify(ctx, c, at)
				if err != nil || i >= len(again) {
					return policy.Action{}, err // which is denied
				}
				return again[i].Subject, nil
			}
		}
	}
	return actions, err
}

// denyRead is the Decide of a read in the data folder.
func denyRead(name string) func(policy.Stack, policy.Action) policy.Verdict {
	return func(policy.Stack, policy.Action) policy.Verdict {
		return protected(name, "Reading "+name+" is denied: it is Interlock's own data.")
	}
}

// protected is a Deny that no rule can lift.
func protected(name, reason string) policy.Verdict {
	denial := policy.Answer{Decision: policy.Deny, Level: policy.LevelProtection, Reason: reason}
	return policy.Verdict{Decision: denial.Decision, Reason: denial.Reason, Steps: []policy.Step{{Name: name, Answer: denial}}}
}

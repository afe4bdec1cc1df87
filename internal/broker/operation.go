package broker

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

const maxOperations = 200

// Status is an operation with how it stands.
type Status struct {
	Tool
	Project  string          `json:"project,omitzero"` // the name of its project
	Decision policy.Decision `json:"decision"`
	Reason   string          `json:"reason"`
	Problem  string          `json:"problem,omitzero"` // why a call would fail before it is sent
}

// Draft returns the operation as a person would write it again.
func (s Status) Draft() Draft {
	draft := draftOf(s.Operation)
	draft.Decision = s.Decision
	return draft
}

// Operations lists the operations. An agent gets those that it can call.
func (s *Service) Operations(actor account.Actor) ([]Status, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	var all []Status
	for _, t := range s.Tools() {
		if status := s.status(t, actor); !actor.IsAgent() || t.Serves(actor.Project) && status.Decision != policy.Deny {
			all = append(all, status)
		}
	}
	return all, nil
}

// Operation returns the operation of that name.
func (s *Service) Operation(actor account.Actor, name string) (Status, error) {
	t, err := s.find(name)
	if err = cmp.Or(actor.Need(account.Read), err); err != nil {
		return Status{}, err
	}
	return s.status(t, actor), nil
}

func (s *Service) status(t Tool, actor account.Actor) Status {
	verdict := s.Decision(t, cmp.Or(actor.Project, t.Operation.Project))
	status := Status{Tool: t, Decision: verdict.Decision, Reason: verdict.Reason}
	if _, err := s.secret(t.Operation.Project, t.Operation.Secret); err != nil {
		status.Problem = fault.Public(err).Message
	}
	if t.Operation.Project == "" {
		return status
	}
	if project, err := s.Settings.View().Project(t.Operation.Project); err == nil {
		status.Project = project.Name
	} else {
		status.Project, status.Problem = "a removed project", "Its project was removed, so no agent can call it."
	}
	return status
}

// SaveOperation adds or replaces an operation, together with the station's rule for
// it. Approvals of what it replaces end, and a Deny stays.
func (s *Service) SaveOperation(ctx context.Context, actor account.Actor, draft Draft) (Status, error) {
	if err := actor.Need(account.Administer); err != nil {
		return Status{}, err
	}
	o, err := s.checkDraft(draft)
	if err != nil {
		return Status{}, err
	}
	t := newTool(o)
	rule := policy.Rule{Name: t.Name, Digest: t.Digest, Decision: policy.Ask}
	if draft.Decision == policy.Allow {
		rule.Decision = policy.Allow
	}
	_, err = s.Settings.Commit(ctx, actor, t.change(func(c *settings.Config) (string, error) {
		verb := "Added"
		switch i := slices.IndexFunc(c.Broker.Operations, named(o.Name)); {
		case i >= 0 && !draft.Replace:
			return "", fault.Field("name", "There is an operation %s already. Replace that one, or choose another name.", o.Name)
		case i >= 0:
			verb = "Changed"
			if before := newTool(c.Broker.Operations[i]); before.Digest != t.Digest {
				before.dropApprovals(c)
			}
		case len(c.Broker.Operations) >= maxOperations:
			return "", fault.New(fault.Limit, "There are %d operations already, which is the limit.", maxOperations)
		}
		c.Broker.Operations = put(c.Broker.Operations, o, named(o.Name))
		if !slices.ContainsFunc(c.Policy.Sections[policy.MCP].Rules, func(r policy.Rule) bool {
			return r.Same(rule) && (r.Decision == policy.Deny || r.Decision == rule.Decision)
		}) {
			c.Policy = c.Policy.With(policy.MCP, rule)
		}
		return verb + ", with " + rule.Decision.Title() + ": " + o.String(), nil
	}))
	return s.status(t, actor), err
}

func (s *Service) checkDraft(draft Draft) (settings.Operation, error) {
	o, err := draft.operation()
	if err != nil {
		return o, err
	}
	if o.Project, err = s.Settings.View().ProjectID(draft.Project); err != nil {
		return o, err
	}
	if err := s.checkSecret(o.Project, o.Secret); err != nil {
		return o, err
	}
	return o, cmp.Or(
		checkNoSecret(s.Vault.Redact, Field{"url", o.URL}, Field{"headers", draft.Headers}, Field{"body", o.Body}),
		// These speak of secrets, so the look of one proves nothing.
		checkNoSecret(s.Vault.RedactKnown, Field{"place", o.Place}, Field{"description", o.Description}, Field{"parameters", draft.Parameters}),
	)
}

// checkSecret refuses a secret that the broker could not send now.
func (s *Service) checkSecret(project, name string) error {
	if s.Vault.Redact(name) != name {
		return fault.Field("secret", "Give the name of a use-only secret, not its value.")
	}
	_, err := s.secret(project, name)
	if err != nil && !fault.Is(err, fault.Internal) {
		return fault.Field("secret", "%s", err)
	}
	return err
}

// checkNoSecret keeps a pasted credential out of the settings, which are stored and shown in clear.
func checkNoSecret(redact func(string) string, fields ...Field) error {
	for _, field := range fields {
		if fixed := expand(field.Text, func(string) string { return "" }); redact(fixed) != fixed {
			return fault.Field(field.Name, "This seems to hold a secret. Save it in Environment as a use-only secret, and let the broker add it.")
		}
	}
	return nil
}

// RemoveOperation removes an operation and its approvals.
func (s *Service) RemoveOperation(ctx context.Context, actor account.Actor, name string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	t, err := s.find(name)
	if err != nil {
		return err
	}
	_, err = s.Settings.Commit(ctx, actor, t.change(func(c *settings.Config) (string, error) {
		for _, o := range c.Broker.Operations {
			if o.Name == name {
				newTool(o).dropApprovals(c)
			}
		}
		c.Broker.Operations, _ = drop(c.Broker.Operations, named(name))
		return "Removed", nil
	}))
	return err
}

func (s *Service) find(name string) (Tool, error) {
	t, ok := s.Tool(toolName(name))
	if !ok {
		return t, fault.New(fault.NotFound, "There is no operation %.64q.", name)
	}
	return t, nil
}

func named(name string) func(settings.Operation) bool {
	return func(o settings.Operation) bool { return o.Name == name }
}

func (t Tool) change(edit func(*settings.Config) (string, error)) settings.Change {
	return settings.Change{
		Area: journal.AreaBroker, Name: "Operation " + t.Operation.Name, Project: t.Operation.Project, Edit: edit,
		Uses: []journal.Identity{{Kind: capability.MCP, Name: t.Name, Digest: t.Digest}},
	}
}

// dropApprovals removes the Allows and Asks that are pinned to the tool, in every policy.
func (t Tool) dropApprovals(c *settings.Config) {
	levels := []*policy.Policy{&c.Policy}
	for i := range c.Projects {
		levels = append(levels, &c.Projects[i].Policy)
	}
	for _, level := range levels {
		for _, rule := range level.Sections[policy.MCP].Rules {
			if rule.Digest == t.Digest && rule.Decision != policy.Deny {
				*level = level.Without(policy.MCP, rule)
			}
		}
	}
}

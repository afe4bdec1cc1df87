package gate

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/policy"
)

// Link joins the Asks of a station and of its hosts.
type Link interface {
	// Reachable returns an error, for the agent, on a host whose Asks no person can see now.
	Reachable() error
	// Waiting returns, at the station, the Asks that wait on hosts.
	Waiting() []Ask
	// Answer gives one of those its answer.
	Answer(ctx context.Context, actor account.Actor, ask Ask, choice Choice, note string) error
}

// alone is the Link of a computer that has none.
type alone struct{}

func (alone) Reachable() error                                                 { return nil }
func (alone) Waiting() []Ask                                                   { return nil }
func (alone) Answer(context.Context, account.Actor, Ask, Choice, string) error { return errNotWaiting }

// Connect sets the link, before anything asks.
func (a *Asks) Connect(link Link) { a.link = link }

// Checked returns a host's Ask with its project as the station names it, and with
// "always" only if that would save plain Allow rules, which a person is shown whole.
func (a *Asks) Checked(ask Ask) Ask {
	ask.ProjectName = ""
	if project, err := a.settings.View().Project(ask.Project); err == nil {
		ask.Project, ask.ProjectName = project.ID, project.Name
	} else if ask.Project != "" {
		ask.Always = nil
	}
	if slices.ContainsFunc(ask.Always, func(g policy.Grant) bool {
		plain := policy.Rule{Name: g.Rule.Name, Tool: g.Rule.Tool, Digest: g.Rule.Digest, Decision: policy.Allow}
		return g.Rule != plain || !slices.Contains(policy.Categories, g.Category) || plain.Validate(g.Category) != nil
	}) {
		ask.Always = nil
	}
	return ask
}

// answerOnHost lets the host say whether this answer is the first, and then saves its rules, if it has any.
func (a *Asks) answerOnHost(ctx context.Context, actor account.Actor, ask Ask, answer Answer) error {
	if err := ask.permits(actor, answer.Choice); err != nil {
		return err
	}
	if err := a.link.Answer(ctx, actor, ask, answer.Choice, answer.Note); err != nil || answer.Choice != Always {
		return err
	}
	return a.grant(context.WithoutCancel(ctx), actor, ask, nil)
}

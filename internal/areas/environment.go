package areas

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/environment"
)

func (s *Service) environmentTools() []tool {
	type proposal struct {
		Name   string `json:"name"`
		Value  string `json:"value" help:"Never a secret"`
		Reason string `json:"reason" help:"What it is for; a person reads this"`
	}
	type wish struct {
		Name   string `json:"name"`
		Reason string `json:"reason" help:"Which server or Task needs it, and why; a person reads this"`
	}
	const waiting = "It waits for an admin on Interlock's Environment page. environment_list shows the answer."
	return []tool{
		define(capability.AreaEnvironment, "environment_list", "List the names of variables and secrets, who receives them, and your requests. Never values.",
			func(_ context.Context, c caller, _ struct{}) ([]environment.Brief, error) {
				return s.Environment.Briefs(c.Actor)
			}),
		define(capability.AreaEnvironment, "environment_propose", "Propose a variable's value for a person to accept.",
			func(ctx context.Context, c caller, in proposal) (string, error) {
				return waiting, s.Environment.Propose(ctx, c.Actor, in.Name, in.Value, in.Reason)
			}),
		define(capability.AreaEnvironment, "environment_request_secret", "Ask a person to provide a secret, by name. Its value is not returned.",
			func(ctx context.Context, c caller, in wish) (string, error) {
				return waiting, s.Environment.AskFor(ctx, c.Actor, in.Name, in.Reason)
			}),
	}
}

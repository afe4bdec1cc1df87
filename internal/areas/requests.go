package areas

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

func (s *Service) requestTools() []tool {
	type wish struct {
		Kind   capability.Kind   `json:"kind" enum:"mcp,skill"`
		Name   string            `json:"name"`
		Digest capability.Digest `json:"digest,omitzero" help:"Needed only if several have the name"`
		Reason string            `json:"reason" help:"What you need it for; a person reads this"`
	}
	return []tool{
		define(capability.AreaRequests, "request_review", "Ask a person to review a server or a skill that is not approved.",
			func(ctx context.Context, c caller, in wish) (request, error) {
				made, err := s.Catalog.Request(ctx, c.Actor, catalog.Ref{Kind: in.Kind, Name: in.Name, Digest: in.Digest}, catalog.Wish{Reason: in.Reason, Task: c.origin.Task})
				return requestOf(made), err
			}),
		define(capability.AreaRequests, "request_list", "List the latest requests for review, with the reviewers' answers and notes.",
			func(ctx context.Context, c caller, _ struct{}) ([]request, error) {
				all, err := s.Catalog.Requests(ctx, c.Actor)
				latest := make([]request, min(len(all), pageSize))
				for i := range latest {
					latest[i] = requestOf(all[i])
				}
				return latest, err
			}),
	}
}

type request struct {
	Kind  capability.Kind `json:"kind"`
	Name  string          `json:"name"`
	Time  time.Time       `json:"time"`
	State catalog.State   `json:"state"`
	Note  string          `json:"note,omitzero"`
}

func requestOf(r catalog.Request) request {
	if r.Open() {
		return request{r.Kind, r.Name, r.Time, catalog.StateRequested, ""}
	}
	return request{r.Kind, r.Name, r.Time, r.Answer, r.Note}
}

package environment

import (
	"cmp"
	"maps"
	"slices"

	"interlock/internal/account"
)

// Brief is what an agent may know of an entry or a request.
type Brief struct {
	Name    string       `json:"name"`
	Kind    Kind         `json:"kind"`
	InTasks bool         `json:"in_tasks,omitzero"` // some Tasks of its project receive it
	Servers []string     `json:"servers,omitempty"` // those that receive it
	Request RequestState `json:"request,omitzero"`
}

// Briefs returns the names that the station and the actor's project have, and what became of the project's requests.
func (s *Service) Briefs(actor account.Actor) ([]Brief, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	present, byName := s.state.Load(), map[string]Brief{}
	for _, e := range present.sorted() {
		if !fits(e.Project, actor.Project) {
			continue
		}
		brief := byName[e.Name]
		brief.Name, brief.Kind = e.Name, e.Kind
		for _, g := range e.Grants {
			if fits(g.Project, actor.Project) {
				if brief.InTasks = brief.InTasks || g.Tasks; !g.Tasks && !slices.Contains(brief.Servers, g.Name) {
					brief.Servers = append(brief.Servers, g.Name)
				}
			}
		}
		byName[e.Name] = brief
	}
	for _, r := range present.requests {
		if r.Project == actor.Project {
			brief := byName[r.Name]
			brief.Name, brief.Kind, brief.Request = r.Name, cmp.Or(brief.Kind, r.Kind), r.State
			byName[r.Name] = brief
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Brief) int { return cmp.Compare(a.Name, b.Name) }), nil
}

package task

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Choice is a row of a Task's capability browser.
type Choice struct {
	catalog.Row
	Wanted bool `json:"wanted,omitzero"` // by the project
	// Obstacle says why it cannot be selected, going by what the host last published. It is empty if it can.
	Obstacle string `json:"obstacle,omitzero"`
}

// Choices returns the servers and skills of a Task's project, the wanted ones first,
// and whether more follow. Of the filter it reads Text, Offset and Limit.
func (s *Service) Choices(ctx context.Context, actor account.Actor, task string, f catalog.Filter) (choices []Choice, more bool, err error) {
	t, err := s.Get(ctx, actor, task)
	if err := cmp.Or(err, t.takesMessages()); err != nil {
		return nil, false, err
	}
	list, err := s.Catalog.InProject(ctx, actor, t.Project, f)
	view := s.Settings.View()
	for _, want := range list.Wanted {
		for _, row := range want.Hits {
			if f.Offset == 0 {
				choices = append(choices, Choice{row, true, t.obstacle(view, row)})
			}
		}
	}
	for _, row := range list.Rows {
		choices = append(choices, Choice{row, false, t.obstacle(view, row)})
	}
	return choices, f.Offset+len(list.Rows) < list.Total, err
}

// Select returns the identity that a name means for a Task, or why there is none to select.
func (s *Service) Select(ctx context.Context, actor account.Actor, task string, kind capability.Kind, name string) (catalog.Ref, error) {
	choices, _, err := s.Choices(ctx, actor, task, catalog.Filter{Text: name, Limit: maxPage})
	if err != nil {
		return catalog.Ref{}, err
	}
	why := "The project has none of that name. `interlock catalog --refresh` looks again."
	for _, choice := range choices {
		if choice.Kind != kind || choice.Name != name {
			continue
		}
		if why = choice.Obstacle; why == "" {
			return choice.Ref, nil
		}
	}
	return catalog.Ref{}, fault.Field("selections", "%s cannot be selected. %s", label(catalog.Ref{Kind: kind, Name: name}), why)
}

func (t *Task) obstacle(view *settings.View, row catalog.Row) string {
	here := slices.DeleteFunc(slices.Clone(row.Places), func(p catalog.Place) bool { return p.Host != t.Host })
	native := slices.DeleteFunc(slices.Clone(here), func(p catalog.Place) bool { return p.Provider != t.Provider })
	off := func(p catalog.Place) string { return unloaded(p.Provider, row.Kind, p.Off, p.Waiting) }
	switch {
	case row.Decision == policy.Deny:
		return "Governance denies it in this project."
	case row.Digest == "":
		return "It has no digest, so its host could not tell that it is the same one."
	case len(here) == 0:
		return "This Task's host does not have it."
	case slices.ContainsFunc(native, func(p catalog.Place) bool { return off(p) == "" }):
		return ""
	case len(native) > 0:
		return off(native[0])
	case !slices.ContainsFunc(here, catalog.Place.Connected):
		return "It is set up for " + here[0].Provider.Title() + ", and this Task runs with " + t.Provider.Title() + "."
	case row.State != catalog.StateApproved:
		return "It is behind the endpoint, which serves it only once it is approved."
	}
	return closed(view.Access)
}

// closed says why the endpoint serves no connected server, if it serves none.
func closed(access settings.Access) string {
	switch {
	case !access.On:
		return "It is behind the endpoint, and agent access is off on the Agent page."
	case !access.Opens(capability.AreaConnectedReads) && !access.Opens(capability.AreaConnectedActions):
		return "It is behind the endpoint, and both areas of connected servers are closed on the Agent page."
	}
	return ""
}

func label(ref catalog.Ref) string {
	if ref.Kind == capability.Skill {
		return "The skill " + ref.Name
	}
	return "The server " + ref.Name
}

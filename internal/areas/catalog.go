package areas

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/policy/disk"
)

func (s *Service) catalogTools() []tool {
	return []tool{
		define(capability.AreaCatalog, "catalog_search", "Search the known MCP servers and skills. An unapproved one shows only its name and state.", s.search),
		define(capability.AreaCatalog, "catalog_card", "Read the card of a server or a skill: its decision, contents and evidence.",
			func(ctx context.Context, c caller, in named) (catalog.BriefCard, error) {
				return s.Catalog.Describe(ctx, c.Actor, in.ref())
			}),
		define(capability.AreaCatalog, "catalog_decide", "Ask whether an action would be allowed, asked about or denied. Nothing runs.", s.decide),
	}
}

// named is the arguments of a tool that works on one capability.
type named struct {
	Kind   capability.Kind   `json:"kind" enum:"mcp,skill"`
	Name   string            `json:"name"`
	Digest capability.Digest `json:"digest,omitzero" help:"Needed only if several have the name"`
}

func (n named) ref() catalog.Ref { return catalog.Ref(n) }

type searchQuery struct {
	Text   string          `json:"text,omitzero" help:"Words of the name or description"`
	Kind   capability.Kind `json:"kind,omitzero" enum:"mcp,skill"`
	Offset int             `json:"offset,omitzero"`
}

type searchPage struct {
	Capabilities []catalog.Brief `json:"capabilities"`
	Total        int             `json:"total"`
}

func (s *Service) search(ctx context.Context, c caller, in searchQuery) (page searchPage, err error) {
	page.Capabilities, page.Total, err = s.Catalog.Search(ctx, c.Actor, catalog.Filter{Text: in.Text, Kind: in.Kind, Offset: in.Offset, Limit: pageSize})
	return page, err
}

type supposition struct {
	Action string `json:"action" enum:"shell,write,fetch,tool"`
	Target string `json:"target" help:"The command line, file path, URL, or name of one of this endpoint's tools"`
}

// forecast names what decides, and nothing that deciding read from the disk.
type forecast struct {
	Decision policy.Decision `json:"decision"`
	Category policy.Category `json:"category,omitzero"`
	Level    policy.Level    `json:"decided_by,omitzero"`
	Rule     string          `json:"rule,omitzero"`
}

func (s *Service) decide(_ context.Context, c caller, in supposition) (forecast, error) {
	var action gate.Action
	switch in.Action {
	case "shell":
		action.Subject = policy.Action{Category: policy.Shell, Line: in.Target}
	case "write":
		action.Subject = policy.Action{Category: policy.FileWrites, Paths: []string{in.Target}}
	case "fetch":
		action.Subject = policy.Action{Category: policy.Network, URLs: []string{in.Target}}
	default:
		var found bool
		if action, found = s.Action(in.Target); !found || s.Elsewhere(action.Name, c.Project) {
			return forecast{}, fault.New(fault.NotFound, "This endpoint has no such tool.")
		}
	}
	action.Project = c.Project
	action.Subject.Env = disk.Env(c.folder, c.folder, s.Machine.Home)
	verdict := action.Judge(s.Settings.View())
	step := verdict.Deciding()
	result := forecast{Decision: verdict.Decision, Category: step.Category, Level: step.Level}
	if step.Rule != nil {
		result.Rule = step.Rule.Label()
	}
	return result, nil
}

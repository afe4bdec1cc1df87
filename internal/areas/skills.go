package areas

import (
	"cmp"
	"context"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

func (s *Service) skillTools() []tool {
	type listing struct {
		Offset int `json:"offset,omitzero"`
	}
	type file struct {
		Name   string            `json:"name"`
		Path   string            `json:"path,omitzero" help:"Inside the skill; SKILL.md by default. catalog_card lists the files"`
		Digest capability.Digest `json:"digest,omitzero" help:"Needed only if several have the name"`
	}
	return []tool{
		define(capability.AreaSkills, "skills_list", "List the approved skills.",
			func(ctx context.Context, c caller, in listing) (page searchPage, err error) {
				page.Capabilities, page.Total, err = s.Catalog.Search(ctx, c.Actor,
					catalog.Filter{Kind: capability.Skill, State: catalog.StateApproved, Offset: in.Offset, Limit: pageSize})
				return page, err
			}),
		define(capability.AreaSkills, "skills_read", "Read a file of an approved skill, exactly as it was approved.",
			func(ctx context.Context, c caller, in file) (string, error) {
				read, err := s.Catalog.ReadApprovedFile(ctx, c.Actor, catalog.Ref{Kind: capability.Skill, Name: in.Name, Digest: in.Digest}, cmp.Or(in.Path, "SKILL.md"))
				return cmp.Or(read.Omitted, read.Text), err
			}),
	}
}

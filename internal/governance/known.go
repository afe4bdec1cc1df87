package governance

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/policy"
	"interlock/internal/policy/disk"
	"interlock/internal/provider"
)

// Env describes work done in dir, in the project with that folder, by an agent whose
// provider is not known. A file is taken for a skill's if any provider has it as one.
func (s *Service) Env(dir, folder string) policy.Env {
	env := disk.Env(dir, folder, s.config.Home)
	byFolder := env.Skill
	env.Skill = func(path string) (policy.Skill, bool) {
		for _, p := range provider.Hooked() {
			if skill, ok := s.config.Catalog.In(p, dir).SkillAt(path); ok {
				return skill, true
			}
		}
		return byFolder(path)
	}
	return env
}

// nativeDenies returns the providers' own denies that hold at a level.
func (s *Service) nativeDenies(level Level) []policy.NativeDeny {
	var denies []policy.NativeDeny
	for _, p := range provider.Hooked() {
		denies = append(denies, s.config.Catalog.In(p, s.workingFolder(level)).Denies()...)
	}
	return denies
}

// known is the catalog's servers or skills that can be used at a level, by name.
type known map[string][]catalog.Judged

// known is empty for a category of neither.
func (s *Service) known(ctx context.Context, actor account.Actor, level Level, category policy.Category) (known, error) {
	kind := map[policy.Category]capability.Kind{policy.MCP: capability.MCP, policy.Skills: capability.Skill}[category]
	if kind == "" {
		return nil, nil
	}
	all, err := s.config.Catalog.Identities(ctx, actor, catalog.Filter{Kind: kind, UsableIn: level.ID})
	if kind == capability.MCP && s.config.Operations != nil {
		for _, ref := range s.config.Operations() {
			all = append(all, catalog.Judged{Ref: ref, State: catalog.StateApproved})
		}
	}
	k := make(known, len(all))
	for _, each := range all {
		k[each.Name] = append(k[each.Name], each)
	}
	return k, err
}

// identify gives an action its present digest, if its name has exactly one.
func (k known) identify(action *policy.Action) bool {
	named := k[action.Name]
	if len(named) == 1 {
		action.Digest = named[0].Digest
	}
	return len(named) == 1
}

package governance

import (
	"context"
	"slices"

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

// known is the catalog's servers and skills that can be used at a level, by name.
type known map[policy.Category]map[string][]catalog.Item

func (s *Service) known(ctx context.Context, actor account.Actor, level Level) (known, error) {
	inventory, err := s.config.Catalog.Inventory(ctx, actor)
	k := known{policy.MCP: {}, policy.Skills: {}}
	for _, item := range inventory.Capabilities {
		names := k[policy.MCP]
		if item.Kind == capability.Skill {
			names = k[policy.Skills]
		}
		here := level.IsStation() || item.Folder == "" || item.Project == level.ID
		if here && !slices.ContainsFunc(names[item.Name], func(other catalog.Item) bool { return other.Ref == item.Ref }) {
			names[item.Name] = append(names[item.Name], item)
		}
	}
	if s.config.Operations != nil {
		for _, ref := range s.config.Operations() {
			k[policy.MCP][ref.Name] = append(k[policy.MCP][ref.Name], catalog.Item{Place: catalog.Place{Ref: ref}, State: catalog.StateApproved})
		}
	}
	return k, err
}

// identify gives an action its present digest, if its name has exactly one.
func (k known) identify(action *policy.Action) bool {
	items := k[action.Category][action.Name]
	if len(items) == 1 {
		action.Digest = items[0].Digest
	}
	return len(items) == 1
}

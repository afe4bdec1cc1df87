package catalog

import (
	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// Ref names one identity under one name. With no digest, or only its first
// digits, it stands for the one present identity that fits.
type Ref struct {
	Kind   capability.Kind   `json:"kind"`
	Name   string            `json:"name"`
	Digest capability.Digest `json:"digest,omitzero"`
}

func (r Ref) label() string { return policy.Rule{Name: r.Name, Digest: r.Digest}.Label() }

func (r Ref) category() policy.Category {
	if r.Kind == capability.Skill {
		return policy.Skills
	}
	return policy.MCP
}

// event describes a change that concerns one identity.
func (r Ref) event(actor account.Actor, summary string) journal.Event {
	return journal.Event{
		Area: journal.AreaCatalog, Kind: journal.KindChange, Name: r.Name, Preview: summary, Actor: actor.Label(),
		Caller: journal.Caller{Project: actor.Project}, Uses: []journal.Identity{journal.Identity(r)},
	}
}

// nameError says why no rule can carry the name, if none can.
func (r Ref) nameError() error {
	return policy.Rule{Name: r.Name, Decision: policy.Allow}.Validate(r.category())
}

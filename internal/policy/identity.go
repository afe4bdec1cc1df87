package policy

import (
	"cmp"
	"slices"

	"interlock/internal/capability"
)

// identity is a server or one of its tools, a skill or a sub-agent.
type identity struct {
	name, tool string
	digest     capability.Digest
}

func (j *judge) identity(category Category, id identity, changed string) Step {
	step := Step{Name: cmp.Or(id.name, id.digest.Short(), "An unnamed one"), Category: category, Digest: id.digest}
	if id.tool != "" {
		step.Name += " / " + id.tool
	}
	step.narrowest = Rule{Name: id.name, Tool: id.tool, Digest: id.digest}
	j.nativeDenies(&step, category, id.deniedBy)
	j.levels(&step, id)
	if changed != "" {
		step.weigh(Answer{Ask, step.Name + " needs a new decision: " + changed, LevelIdentity, nil})
		step.narrowest = Rule{}
	} else {
		j.checkPins(&step, id.name, func(*entry) bool { return true })
	}
	return step
}

// checkPins makes a step at least Ask when something of its name was approved,
// but not with its present digest.
func (j *judge) checkPins(step *Step, key string, names func(*entry) bool) {
	pinned := false
	for _, rules := range []*Rules{j.Station, j.Project} {
		index := rules.index(step.Category)
		if slices.ContainsFunc(index[digestKey(step.Digest)], approves) {
			return
		}
		pinned = pinned || slices.ContainsFunc(index[key], func(r *entry) bool { return approves(r) && names(r) })
	}
	if !pinned {
		return
	}
	reason := step.Name + " has changed since it was approved."
	if step.Digest == "" {
		reason = step.Name + " was approved for one exact version, and its present version is unknown."
	}
	if step.Digest == "" || step.Category != Scripts {
		step.narrowest = Rule{}
	}
	step.weigh(Answer{Ask, reason, LevelIdentity, nil})
}

func approves(r *entry) bool { return r.Digest != "" && r.Decision != Deny }

func (id identity) deniedBy(deny NativeDeny) bool {
	return Wildcard(cmp.Or(deny.Name, "*"), id.name) && id.hasTool(deny.Tool)
}

func (id identity) hasTool(pattern string) bool {
	return pattern == "" || pattern == "*" || id.tool != "" && Wildcard(pattern, id.tool)
}

// matching follows the digest whatever the name. What was denied under the
// name that a digest was approved with stays denied after a renaming.
func (id identity) matching(index index) []*entry {
	var matches []*entry
	for _, rule := range index[digestKey(id.digest)] {
		if id.hasTool(rule.Tool) {
			matches = append(matches, rule)
		}
		if rule.Name == id.name {
			continue
		}
		for _, former := range index[rule.Name] {
			if former.Decision == Deny && former.Digest == "" && id.hasTool(former.Tool) {
				matches = append(matches, former)
			}
		}
	}
	for _, key := range []string{id.name, wildKey} {
		for _, rule := range index[key] {
			if !approves(rule) && Wildcard(rule.Name, id.name) && id.hasTool(rule.Tool) {
				matches = append(matches, rule)
			}
		}
	}
	return matches
}

// within takes a rule that matched by its digest to name this very identity.
func (id identity) within(a, b *entry) bool {
	name := func(r *entry) string {
		if ruleKey(MCP, r.Name) == wildKey {
			return r.Name
		}
		return id.name
	}
	return Wildcard(name(b), name(a)) && Wildcard(cmp.Or(b.Tool, "*"), cmp.Or(a.Tool, "*"))
}

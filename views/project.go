package views

import (
	"slices"
	"strconv"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// What a project's page lists at a time.
const (
	ProjectPageSize = 12 // published capabilities
	ProjectTasks    = 5
)

// ProjectPage is what a project's page shows.
type ProjectPage struct {
	*settings.Project
	catalog.ProjectListing
	Filter catalog.Filter
	Tasks  TaskList // the latest, for a role that may run them
	Names  Names
	Online func(host string) bool
}

// ProjectPath returns the address of a project's page.
func ProjectPath(id string) string { return "/projects/" + id }

func (p ProjectPage) path(part string, pairs ...string) string {
	return Link(ProjectPath(p.ID)+part, pairs...)
}

func (p ProjectPage) wantPath(want settings.Want, wanted bool) string {
	return p.path("/wants", "kind", string(want.Kind), "name", want.Name, "on", strconv.FormatBool(wanted))
}

// hosts returns those on which the project has a folder, or else those on which it has none.
func (p ProjectPage) hosts(withFolder bool) []Option {
	return slices.DeleteFunc(slices.Clone(p.Names.Hosts), func(host Option) bool { return (p.Folders[host.Value] != "") != withFolder })
}

// presence says whether a host has what is wanted. What an offline host last published may no longer be so.
func (p ProjectPage) presence(wanted catalog.Wanted, host Option) (Tone, string) {
	switch {
	case host.Value != p.Names.HostID && !p.Online(host.Value):
		return Unsure, "Unknown on " + host.Label + ", which is offline"
	case wanted.Loaded(host.Value):
		return Neutral, "On " + host.Label
	}
	return Warn, "Not on " + host.Label
}

func (p ProjectPage) step(label string, by int) Step {
	offset := p.Filter.Offset + by*ProjectPageSize
	if offset < 0 || offset >= p.Total {
		return Step{}
	}
	return Step{label, p.path("", "q", p.Filter.Text, "page", strconv.Itoa(offset/ProjectPageSize+1)) + "#tools"}
}

func (p ProjectPage) span() string {
	return rowSpan(p.Filter.Offset, len(p.Rows), p.Total)
}

// ownCategories returns the categories on which the project does not simply inherit.
func (p ProjectPage) ownCategories() []policy.Category {
	return slices.DeleteFunc(slices.Clone(policy.Categories[:]), func(category policy.Category) bool {
		section := p.Policy.Sections[category]
		return section.Default == policy.Inherit && len(section.Rules) == 0
	})
}

// refID is an element id for an identity, whose name may hold any byte.
func refID(prefix string, ref catalog.Ref) string {
	return prefix + "-" + capability.Sum([]byte(CardURL(ref))).Short()
}

func wantKinds() []Option { return Options(kindTitle, capability.Skill, capability.MCP) }

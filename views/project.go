package views

import (
	"cmp"
	"fmt"
	"maps"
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
}

// ProjectPath returns the address of a project's page.
func ProjectPath(id string) string { return "/projects/" + id }

func (p ProjectPage) path(part string, pairs ...string) string {
	return Link(ProjectPath(p.ID)+part, pairs...)
}

func (p ProjectPage) wantPath(want settings.Want, wanted bool) string {
	return p.path("/wants", "kind", string(want.Kind), "name", want.Name, "on", strconv.FormatBool(wanted))
}

// hosts returns this computer, and then the others on which the project has a folder.
func (p ProjectPage) hosts() []string {
	others := slices.DeleteFunc(slices.Collect(maps.Keys(p.Folders)), func(id string) bool { return id == p.Names.HostID })
	slices.SortFunc(others, func(a, b string) int { return cmp.Compare(p.Names.host(a), p.Names.host(b)) })
	return append([]string{p.Names.HostID}, others...)
}

// workingHosts are those on which it matters whether a wanted capability is there.
func (p ProjectPage) workingHosts() []string {
	return slices.DeleteFunc(p.hosts(), func(id string) bool { return p.Folders[id] == "" })
}

func (p ProjectPage) step(label string, by int) Step {
	offset := p.Filter.Offset + by*ProjectPageSize
	if offset < 0 || offset >= p.Total {
		return Step{}
	}
	return Step{label, p.path("", "q", p.Filter.Text, "page", strconv.Itoa(offset/ProjectPageSize+1)) + "#tools"}
}

func (p ProjectPage) span() string {
	return fmt.Sprintf("%d–%d of %d", p.Filter.Offset+1, p.Filter.Offset+len(p.Rows), p.Total)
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

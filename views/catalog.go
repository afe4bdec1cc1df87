package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

// CatalogPageSize is how many rows one page of the catalog has.
const CatalogPageSize = 50

// CatalogPage is what the Catalog page shows.
type CatalogPage struct {
	catalog.Listing
	Filter catalog.Filter
	Names  Names
}

func catalogURL(f catalog.Filter) string {
	view, page := "", ""
	if f.Review {
		view = "review"
	}
	if f.Offset > 0 {
		page = strconv.Itoa(f.Offset/CatalogPageSize + 1)
	}
	return Link("/catalog", "view", view, "kind", string(f.Kind), "q", f.Text, "host", f.Host,
		"provider", string(f.Provider), "project", f.Project, "state", string(f.State), "page", page)
}

// CardURL returns the address of an identity's card.
func CardURL(ref catalog.Ref) string { return cardPath(ref, "") }

// CardURLOn is CardURL with a host picked.
func CardURLOn(ref catalog.Ref, host string) string { return cardPath(ref, "", "host", host) }

// cardPath returns the address of a part of a card or of an action on it. The
// name is in the query, since it may hold any byte.
func cardPath(ref catalog.Ref, part string, more ...string) string {
	return Link("/catalog/"+string(ref.Kind)+part, append([]string{"name", ref.Name, "digest", string(ref.Digest)}, more...)...)
}

// shownID is an element id that changes with whatever a person could approve. A
// live update then replaces the element, so no tick carries over to what they have not seen.
func shownID(prefix string, row catalog.Row) string {
	return prefix + "-" + capability.Sum([]byte(cardPath(row.Ref, "", "seen", row.Seen))).Short()
}

// tickValue names a row exactly as it is shown.
func tickValue(row catalog.Row) string {
	return queryOf("kind", string(row.Kind), "name", row.Name, "digest", string(row.Digest), "seen", row.Seen)
}

func (p CatalogPage) tabs() []Tab {
	tab := func(label string, review bool, kind capability.Kind, count int) Tab {
		f := p.Filter
		f.Review, f.Kind, f.Offset = review, kind, 0
		return Tab{label, catalogURL(f), count, review == p.Filter.Review && (review || kind == p.Filter.Kind)}
	}
	return []Tab{
		tab("All", false, "", 0),
		tab("To review", true, "", p.Waiting),
		tab("MCP servers", false, capability.MCP, p.Kinds[capability.MCP]),
		tab("Skills", false, capability.Skill, p.Kinds[capability.Skill]),
		tab("Shell", false, capability.Shell, p.Kinds[capability.Shell]),
	}
}

// narrowed reports whether anything but the tab limits the rows.
func (p CatalogPage) narrowed() bool {
	return p.Filter != p.wholeTab()
}

func (p CatalogPage) wholeTab() catalog.Filter {
	f := catalog.Filter{Review: p.Filter.Review, Limit: p.Filter.Limit}
	if !f.Review {
		f.Kind = p.Filter.Kind
	}
	return f
}

func (p CatalogPage) step(label string, by int) Step {
	f := p.Filter
	if f.Offset += by * CatalogPageSize; f.Offset < 0 || f.Offset >= p.Total {
		return Step{}
	}
	return Step{label, catalogURL(f)}
}

func (p CatalogPage) span() string {
	return rowSpan(p.Filter.Offset, len(p.Rows), p.Total)
}

func (p CatalogPage) stateOptions() []Option {
	var list []Option
	for _, state := range catalog.States {
		if !p.Filter.Review || state.Waiting() {
			list = append(list, stateOption(state))
		}
	}
	return list
}

func catalogProviders() []Option {
	return append(providerOptions(), Options(capability.Provider.Title, capability.Copilot, capability.ClaudeDesktop)...)
}

// stateOption gives Approved no colour of success: it says nothing about whether the thing works.
func stateOption(state catalog.State) Option {
	option := Option{string(state), Capital(state), Neutral}
	switch state {
	case catalog.StateNew, catalog.StateRequested:
		option.Tone = Accent
	case catalog.StateChanged:
		option.Tone = Warn
	case catalog.StateRejected, catalog.StateDenied:
		option.Tone = Bad
	default:
	}
	return option
}

func kindTitle(kind capability.Kind) string {
	switch kind {
	case capability.MCP:
		return "MCP server"
	case capability.Skill:
		return "Skill"
	default:
		return "Shell command"
	}
}

func kindGlyph(kind capability.Kind) Glyph {
	switch kind {
	case capability.MCP:
		return IconServer
	case capability.Skill:
		return IconFile
	default:
		return IconTerminal
	}
}

// whereabouts tells same-name rows apart: by provider, project and, if there are several, host.
func (n Names) whereabouts(places []catalog.Place) []string {
	type spot struct{ what, state string }
	var spots []spot
	hosts := map[spot][]string{}
	for _, p := range places {
		at := spot{what: p.Provider.Title()}
		if p.Folder != "" {
			at.what += " · " + cmp.Or(n.project(p.Project), p.Folder)
		}
		if p.Off != "" {
			at.state = " (not loaded)"
		}
		if hosts[at] == nil {
			spots = append(spots, at)
		}
		hosts[at] = append(hosts[at], p.Host)
	}
	labels := make([]string, len(spots))
	for i, at := range spots {
		switch on := slices.Compact(hosts[at]); {
		case len(on) > 1:
			at.what += " on " + Plural(len(on), "host")
		case on[0] != n.HostID || len(n.Hosts) > 1:
			at.what += " on " + n.host(on[0])
		}
		labels[i] = at.what + at.state
	}
	const most = 3
	if len(labels) > most {
		labels = append(labels[:most-1], fmt.Sprintf("%d more", len(labels)-most+1))
	}
	return labels
}

// settingLines returns what a server is given besides its command or URL.
func settingLines(server *capability.Server) []string {
	var lines []string
	if server.Dir != "" {
		lines = append(lines, "in "+server.Dir)
	}
	return slices.Concat(lines, pairs(server.Env, "="), pairs(server.Headers, ": "), pairs(server.Permissions, ": "))
}

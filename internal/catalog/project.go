package catalog

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/settings"
)

// Wanted is one of a project's wants, beside the identities of that name which hosts publish for the project.
type Wanted struct {
	settings.Want
	Rows []Row `json:"published"`
	Hits []Row `json:"-"` // those of them that the filter's text selects
}

// ProjectListing is what a project has and wants. Its rows hold only the places that count in the project, and the
// project's decision.
type ProjectListing struct {
	Wanted []Wanted `json:"wanted"`
	Rows   []Row    `json:"others"` // one page of the rest
	Total  int      `json:"total"`  // of the rest that the text selects
}

// InProject returns the servers and skills that hosts publish for a project, by its id or name. Of the filter it reads
// Text, Offset and Limit, which leave the wanted ones alone.
func (c *Catalog) InProject(ctx context.Context, actor account.Actor, project string, f Filter) (ProjectListing, error) {
	if err := actor.Need(account.Read); err != nil {
		return ProjectListing{}, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return ProjectListing{}, err
	}
	found, err := x.view.Project(project)
	if err != nil {
		return ProjectListing{}, err
	}
	used, err := c.usage(ctx)
	if err != nil {
		return ProjectListing{}, err
	}
	counts := func(p Place) bool { return p.Project == found.ID || p.Project == "" && p.Folder == "" }
	rowOf := func(e *entry) Row {
		row := c.row(x, e, used)
		row.Places = slices.DeleteFunc(row.Places, func(p Place) bool { return !counts(p) })
		row.Decision = x.view.Stack(found.ID).Decide(e.action()).Decision
		return row
	}
	var list ProjectListing
	for _, want := range found.Wants {
		list.Wanted = append(list.Wanted, Wanted{Want: want})
	}
	words := strings.Fields(strings.ToLower(f.Text))
	for _, e := range x.entries {
		if !slices.ContainsFunc(e.places, func(p *place) bool { return counts(p.Place) }) {
			continue
		}
		if i := slices.Index(found.Wants, settings.Want{Kind: e.Kind, Name: e.Name}); i >= 0 {
			wanted, row := &list.Wanted[i], rowOf(e)
			if wanted.Rows = append(wanted.Rows, row); f.selects(e.state, e.text, words) {
				wanted.Hits = append(wanted.Hits, row)
			}
		} else if f.selects(e.state, e.text, words) {
			if list.Total++; f.onPage(list.Total - 1) {
				list.Rows = append(list.Rows, rowOf(e))
			}
		}
	}
	return list, nil
}

// Loaded reports whether the host publishes it in a place that a provider loads.
func (w Wanted) Loaded(host string) bool {
	return slices.ContainsFunc(w.Rows, func(row Row) bool {
		return slices.ContainsFunc(row.Places, func(p Place) bool { return p.Host == host && p.Off == "" })
	})
}

// Package usage presents the journal's totals to people and agents, and has the journal
// let go of what the settings no longer keep. What was not observed is unknown, never zero.
package usage

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/store"
)

// PageSize is how many lines a report has at most.
const PageSize = 25

// Service is safe for concurrent use.
type Service struct {
	Store    *store.Store
	Journal  *journal.Journal
	Settings *settings.Settings
	Catalog  *catalog.Catalog
	// TaskTitles and HostName give ids their names for people.
	TaskTitles func(ctx context.Context, ids []string) (map[string]string, error)
	HostName   func(id string) string
}

// ByPeriod breaks a month down by day, and all time by month.
const ByPeriod journal.Dimension = "period"

// Query selects totals, and says how to break them down.
type Query struct {
	journal.Slice                   // of Calls, unless it says otherwise
	By            journal.Dimension // by identity or, for what has none, by provider, unless it says otherwise
}

// settle fills in the defaults, and confines an agent to its project.
func (q Query) settle(actor account.Actor) (Query, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return q, err
	}
	if q.Work = cmp.Or(q.Work, journal.Calls); q.Work == journal.Calls {
		q.By = cmp.Or(q.By, journal.ByIdentity)
	} else if q.By = cmp.Or(q.By, journal.ByProvider); ofCapabilities(q.By) {
		return q, fault.Field("by", "Only calls belong to a capability. Break the others down by project, task, host, provider or period.")
	}
	if q.Provider != "" && q.Provider.Title() == string(q.Provider) {
		return q, fault.Field("provider", "There is no provider %.32q. Write one like claude or codex.", q.Provider)
	}
	if actor.IsAgent() {
		if q.Project = actor.Project; q.Project == "" && (q.Task != "" || q.By == journal.ByProject || q.By == journal.ByTask) {
			return q, fault.New(fault.Forbidden, "Projects and Tasks are shown only on a project's endpoint URL.")
		}
	}
	return q, nil
}

func ofCapabilities(by journal.Dimension) bool {
	return by == journal.ByCapability || by == journal.ByIdentity
}

// Line is one value of a dimension, with its tally.
type Line struct {
	journal.Group
	Title string // for people; empty for what belongs to none
}

// Report is a page of usage.
type Report struct {
	Query
	Sums    map[journal.Work]journal.Tally // of the query's period and scope
	Points  []journal.Point
	Lines   []Line // the most used first
	Offset  int    // of the first of the Lines
	Total   int    // how many lines there are on all pages
	Storage journal.Storage

	TaskTitle, HostName string // of the query's scope
}

// Folded reports whether the days of the report's period are no longer kept apart.
func (r *Report) Folded() bool {
	return r.Period != journal.AllTime && r.Period < r.Storage.Folded
}

// Report returns the sums, the course over time, and the lines from offset on.
func (s *Service) Report(ctx context.Context, actor account.Actor, q Query, offset int) (r Report, err error) {
	if r.Query, err = q.settle(actor); err != nil {
		return r, err
	}
	groups, total, err := s.Journal.Groups(ctx, r.Slice, r.By, offset, PageSize)
	if err != nil {
		return r, err
	}
	title, err := s.titles(ctx, groups, r.Task)
	if err != nil {
		return r, err
	}
	r.Total, r.Offset = total, min(max(offset, 0), total)
	r.TaskTitle, r.HostName = title(journal.ByTask, r.Scope), title(journal.ByHost, r.Scope)
	for _, g := range groups {
		r.Lines = append(r.Lines, Line{g, title(r.By, g.Scope)})
	}
	r.Sums = map[journal.Work]journal.Tally{}
	for _, work := range journal.Works {
		if r.Sums[work], err = s.Journal.Sum(ctx, journal.Slice{Work: work, Period: r.Period, Scope: r.Scope}); err != nil {
			return r, err
		}
	}
	if r.Points, err = s.Journal.Series(ctx, r.Slice); err != nil {
		return r, err
	}
	r.Storage, err = s.Journal.Storage(ctx)
	return r, err
}

// titles returns what names a scope's value of one dimension for people. It knows those Tasks, and the groups'.
func (s *Service) titles(ctx context.Context, groups []journal.Group, tasks ...string) (func(journal.Dimension, journal.Scope) string, error) {
	for i := range groups {
		tasks = append(tasks, groups[i].Task)
	}
	taskTitles, err := s.TaskTitles(ctx, slices.DeleteFunc(tasks, func(id string) bool { return id == "" }))
	return func(of journal.Dimension, scope journal.Scope) string {
		switch {
		case of == journal.ByProject:
			return cmp.Or(s.Settings.View().ProjectName(scope.Project), scope.Project)
		case of == journal.ByTask:
			return cmp.Or(taskTitles[scope.Task], scope.Task)
		case of == journal.ByHost && scope.Host != "":
			return s.HostName(scope.Host)
		case of == journal.ByProvider:
			return scope.Provider.Title()
		case ofCapabilities(of):
			return scope.Name
		}
		return ""
	}, err
}

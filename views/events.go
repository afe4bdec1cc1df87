package views

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// EventsPage is one page of the journal, with the query that chose it.
type EventsPage struct {
	journal.Page
	Query    url.Values
	Projects []settings.Project
	Hosts    []Option
}

// linkedFilters have no control of their own: other pages link to them.
var linkedFilters = [...]string{"name", "uses", "digest", "category", "route", "task"}

// with returns the page's URL with one parameter changed, or removed if value is empty.
func (p EventsPage) with(name, value string) string {
	query := url.Values{}
	maps.Copy(query, p.Query)
	query.Del("before")
	query.Set(name, value)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix("/events?"+query.Encode(), "?")
}

func (p EventsPage) filtered() bool { return p.with("before", "") != "/events" }

func (p EventsPage) steps() (newest, older Step) {
	if p.Query.Get("before") != "" {
		newest = Step{"Newest", p.with("before", "")}
	}
	if p.Next != 0 {
		older = Step{"Older", p.with("before", strconv.FormatInt(p.Next, 10))}
	}
	return newest, older
}

func (p EventsPage) projectOptions() []Option { return ProjectOptions(p.Projects) }

// hostOptions has the chosen host even if it was revoked.
func (p EventsPage) hostOptions(ctx context.Context) []Option {
	id := p.Query.Get("host")
	return withChosen(p.Hosts, id, otherHost(ctx, id))
}

func resultTone(result journal.Result) Tone {
	switch result {
	case journal.Success:
		return Good
	case journal.Error, journal.Failed, journal.RanUnchecked:
		return Warn
	case journal.DeniedButRan:
		return Bad
	case journal.Unknown:
		return Unsure
	default:
		return Neutral
	}
}

func eventURL(e journal.Entry) string { return "/events/" + strconv.FormatInt(e.ID, 10) }

// eventSource names the agent or the person behind an event.
func eventSource(e journal.Entry) string {
	if e.Kind == journal.KindAnswer {
		return e.Actor
	}
	return cmp.Or(callerName(e.Caller), e.Actor)
}

// draftable reports whether an event is about an action that a rule could name.
func draftable(e journal.Entry) bool { return e.Category != "" && e.Decision != policy.Inherit }

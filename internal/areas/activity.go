package areas

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/usage"
)

// pageSize is how many rows a tool returns at once: they all land in a model's context.
const pageSize = 25

// firstSearchTime bounds the search of the newest calls. An agent that asks for older ones gets the journal's usual time.
const firstSearchTime = 35 * time.Millisecond

func (s *Service) activityTools() []tool {
	return []tool{
		define(capability.AreaActivity, "activity_events", "List this project's recent calls with their decisions and outcomes.", s.events),
		define(capability.AreaActivity, "activity_usage", "Total the observed calls, tokens and cost, most used first. What is not listed is unknown, not unused.", s.usage),
	}
}

type eventsQuery struct {
	Text     string          `json:"text,omitzero" help:"Only calls that hold this text"`
	Decision policy.Decision `json:"decision,omitzero" enum:"allow,ask,deny"`
	Before   int64           `json:"before,omitzero" help:"The previous result's next, which says that older calls are still to be searched"`
}

type event struct {
	Time     time.Time       `json:"time"`
	Name     string          `json:"name"`
	Preview  string          `json:"preview"`
	Decision policy.Decision `json:"decision"`
	Reason   string          `json:"reason"`
	journal.Outcome
}

type eventsPage struct {
	Events []event `json:"events"`
	Next   int64   `json:"next,omitzero"`
}

func (s *Service) events(ctx context.Context, c caller, in eventsQuery) (eventsPage, error) {
	if c.Project == "" {
		return eventsPage{}, fault.New(fault.Forbidden, "Events are shown only on a project's endpoint URL. activity_usage has the totals.")
	}
	filter := journal.Filter{Kind: journal.KindCall, Project: c.Project, Text: in.Text, Decision: in.Decision, Before: in.Before, Limit: pageSize}
	if in.Before == 0 {
		filter.Within = firstSearchTime
	}
	page, err := s.Journal.Query(ctx, filter)
	result := eventsPage{Next: page.Next}
	for _, e := range page.Entries {
		result.Events = append(result.Events, event{e.Time, e.Name, e.Preview, e.Decision, e.Reason, e.Outcome})
	}
	return result, err
}

type usageQuery struct {
	Of     journal.Work      `json:"of,omitzero" enum:"calls,runs,model" help:"Runs and model requests have tokens and cost"`
	By     journal.Dimension `json:"by,omitzero" enum:"identity,capability,task,host,provider,period"`
	Period journal.Period    `json:"period,omitzero" help:"2027-01 or 2027-01-04; all time if absent"`
	Kind   capability.Kind   `json:"kind,omitzero" enum:"mcp,skill,shell"`
	Name   string            `json:"name,omitzero" help:"Only this capability"`
}

func (s *Service) usage(ctx context.Context, c caller, in usageQuery) ([]usage.Row, error) {
	slice := journal.Slice{Work: in.Of, Period: in.Period, Scope: journal.Scope{Kind: in.Kind, Name: in.Name}}
	return s.Usage.Rows(ctx, c.Actor, usage.Query{Slice: slice, By: in.By})
}

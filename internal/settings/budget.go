package settings

import (
	"slices"
	"strings"
	"time"

	"interlock/internal/amount"
	"interlock/internal/capability"
)

// Budget is a limit. What was spent of it is kept apart, under its id, so no revision rewinds that.
type Budget struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Meter
	Limit int64 `json:"limit"`
	// Price is what one call costs, for a budget in dollars on a capability.
	Price int64 `json:"price,omitzero"`
	// Digests are the capability's identities whenever the budget was set, which count under any name.
	Digests []capability.Digest `json:"digests,omitempty"`
	Since   time.Time           `json:"since"`
	ByAgent bool                `json:"by_agent,omitzero"` // an agent added it, and no person has set it since
}

// Meter is what a budget counts. An empty field narrows nothing.
type Meter struct {
	Unit       amount.Unit     `json:"unit"`
	Period     Period          `json:"period,omitzero"`
	Project    string          `json:"project,omitzero"` // its id
	Task       string          `json:"task,omitzero"`
	Kind       capability.Kind `json:"kind,omitzero"`
	Capability string          `json:"capability,omitzero"`
	Tool       string          `json:"tool,omitzero"` // of an MCP server
}

// Period is how often a budget starts again. The empty one never does.
type Period string

// The periods. They follow UTC, so that every process and host agrees on them.
const (
	Minute Period = "minute"
	Hour   Period = "hour"
	Day    Period = "day"
	Week   Period = "week" // from Monday
	Month  Period = "month"
)

// Periods lists the periods.
var Periods = []Period{Minute, Hour, Day, Week, Month}

// End returns when the period that holds t ends, or the zero time if never.
func (p Period) End(t time.Time) time.Time {
	t = t.UTC()
	year, month, day := t.Date()
	switch p {
	case Minute:
		return t.Truncate(time.Minute).Add(time.Minute)
	case Hour:
		return t.Truncate(time.Hour).Add(time.Hour)
	case Day:
		day++
	case Week:
		day += 7 - (int(t.Weekday())+6)%7
	case Month:
		month, day = month+1, 1
	default:
		return time.Time{}
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// Words returns "a day", "an hour" or "in all".
func (p Period) Words() string {
	switch p {
	case "":
		return "in all"
	case Hour:
		return "an hour"
	default:
		return "a " + string(p)
	}
}

// Describe says what the budget allows: "50 calls a day for the server docs in the project app".
func (b Budget) Describe(c *Config) string {
	text := b.Unit.Format(b.Limit) + " " + b.Period.Words()
	if b.Tool != "" {
		text += " for the tool " + b.Tool + " of the server " + b.Capability
	} else if c.IsOperation(b.Kind, b.Capability) {
		text += " for the operation " + b.Capability
	} else if b.Kind != "" {
		text += " for the " + CapabilityNoun(b.Kind) + " " + b.Capability
	}
	if b.Price > 0 {
		text += " at " + b.Unit.Format(b.Price) + " a call"
	}
	if project, err := c.Project(b.Project); b.Project != "" && err == nil {
		text += " in the project " + project.Name
	} else if b.Project != "" {
		text += " in a project that was removed"
	}
	if b.Task != "" {
		text += " in the Task " + b.Task
	}
	if b.Kind == "" && b.Project == "" && b.Task == "" {
		text += " for the whole station"
	}
	return text
}

// OperationPrefix goes before an operation's name in that of its tool.
const OperationPrefix = "broker_"

// IsOperation reports whether a capability's name, in any case, is that of a broker operation's tool.
func (c *Config) IsOperation(kind capability.Kind, name string) bool {
	return kind == capability.MCP && slices.ContainsFunc(c.Broker.Operations, func(o Operation) bool { return strings.EqualFold(OperationPrefix+o.Name, name) })
}

// CapabilityNoun returns what people call one capability of the kind.
func CapabilityNoun(kind capability.Kind) string {
	switch kind {
	case capability.MCP:
		return "server"
	case capability.Shell:
		return "command"
	default:
		return string(kind)
	}
}

// Within reports whether the project with the id inner is outer, or lies in outer's folder on some host.
func (c *Config) Within(inner, outer string) bool {
	if inner == outer || inner == "" {
		return inner == outer
	}
	folders := func(id string) map[string]string {
		if i := slices.IndexFunc(c.Projects, func(p Project) bool { return p.ID == id }); i >= 0 {
			return c.Projects[i].Folders
		}
		return nil
	}
	around := folders(outer)
	for host, folder := range folders(inner) {
		if holds(around[host], folder) {
			return true
		}
	}
	return false
}

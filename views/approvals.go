package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/catalog"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

const (
	// maxShown is how many bytes of an Ask's arguments the page holds. It links to the whole.
	maxShown = 128 << 10
	// maxSteps is how many of the commands that need an answer it lists.
	maxSteps = 50
	// maxIndented bounds the brackets of JSON that is indented, which grows with the square of its depth.
	maxIndented = 500
)

// ApprovalsPage is the waiting Asks, of which one at a time can be answered.
type ApprovalsPage struct {
	Asks    []gate.Ask
	Chosen  string         // the id of that one, which may have stopped waiting
	Changed []catalog.Card // the identities that it uses and that differ from their approved copies
}

// place returns the index of the chosen Ask, or -1.
func (p ApprovalsPage) place() int {
	return slices.IndexFunc(p.Asks, func(ask gate.Ask) bool { return ask.ID == p.Chosen })
}

// Ask returns the chosen Ask, if it still waits.
func (p ApprovalsPage) Ask() (gate.Ask, bool) {
	if place := p.place(); place >= 0 {
		return p.Asks[place], true
	}
	return gate.Ask{}, false
}

// key returns the shortcut of the Ask at an index in the list.
func (p ApprovalsPage) key(i int) string {
	switch i - p.place() {
	case 1:
		return "j"
	case -1:
		return "k"
	}
	return ""
}

// answerable is an Ask with the way in which it is answered.
type answerable struct {
	gate.Ask
	// inPlace is for a conversation. An answer stays on the page, and has no shortcut:
	// a sentence typed beside the composer must not allow anything.
	inPlace bool
}

func (a answerable) answerURL(choice gate.Choice) string {
	if a.inPlace {
		return Link("/approvals/"+a.ID, "choice", string(choice), "then", "stay")
	}
	return Link("/approvals/"+a.ID, "choice", string(choice))
}

func (a answerable) shortcut(key string) templ.Attributes {
	if a.inPlace {
		return nil
	}
	return templ.Attributes{"data-key": key, "aria-keyshortcuts": key}
}

func (a answerable) notePrompt() string {
	if a.inPlace {
		return "A note, if you deny"
	}
	return "A note for the agent, if you deny (n)"
}

func askURL(id string) string { return Link("/approvals", "ask", id) }

// asking returns the steps that need the answer.
func asking(verdict policy.Verdict) []policy.Step {
	return slices.DeleteFunc(slices.Clone(verdict.Steps), func(step policy.Step) bool { return step.Decision != policy.Ask })
}

// callerName says who made a call, as far as that is known.
func callerName(caller journal.Caller) string {
	if caller.Route == journal.RouteHook {
		return caller.Provider.Title()
	}
	return cmp.Or(caller.Client, caller.Provider.Title())
}

func routeName(route journal.Route) string {
	switch route {
	case journal.RouteHook:
		return "its hook"
	case journal.RouteEndpoint:
		return "the endpoint"
	default:
		return "a test call"
	}
}

// grantPlace names the policy in which "always" saves a rule.
func grantPlace(ask gate.Ask, grant policy.Grant) string {
	if grant.Station || ask.ProjectName == "" {
		return "the station"
	}
	return "the project " + ask.ProjectName
}

// arguments indents an action's arguments if they are a JSON object, and changes nothing else in them.
func arguments(category policy.Category, text string) string {
	value := jsontext.Value(text)
	if category == policy.Shell || value.Kind() != '{' || strings.Count(text, "{")+strings.Count(text, "[") > maxIndented ||
		value.Indent(jsontext.WithIndent("  ")) != nil {
		return text
	}
	return string(value)
}

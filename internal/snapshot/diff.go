package snapshot

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// manyChanges is how many additions at once make a change risky.
const manyChanges = 10

// Diff is what turns one configuration into another.
type Diff struct {
	Settings []Change        `json:"settings,omitempty"`
	Policies []PolicyChanges `json:"policies,omitempty"`
}

// Section is a part of the settings, as the pages call it.
type Section string

// The sections.
const (
	Agent    Section = "Agent"
	Projects Section = "Projects"
	Budgets  Section = "Budgets"
	Broker   Section = "Broker"
)

// Change is one difference outside the policies. An empty From or To means that the subject is absent there.
type Change struct {
	Section Section `json:"section"`
	Subject string  `json:"subject"`
	From    string  `json:"from,omitzero"`
	To      string  `json:"to,omitzero"`
}

// String describes the change in one line.
func (c Change) String() string {
	subject := string(c.Section) + ": " + c.Subject + ": "
	switch {
	case c.From == "":
		return subject + "added (" + c.To + ")"
	case c.To == "":
		return subject + "removed (was " + c.From + ")"
	}
	return subject + c.From + " → " + c.To
}

// PolicyChanges are the differences in one policy.
type PolicyChanges struct {
	Title   string          `json:"title"`
	Changes []policy.Change `json:"changes"`
}

// Len counts the changes.
func (d Diff) Len() int {
	n := len(d.Settings)
	for _, p := range d.Policies {
		n += len(p.Changes)
	}
	return n
}

// Lines describes each change.
func (d Diff) Lines() []string {
	lines := make([]string, 0, d.Len())
	for _, change := range d.Settings {
		lines = append(lines, change.String())
	}
	for _, p := range d.Policies {
		for _, change := range p.Changes {
			lines = append(lines, p.Title+": "+change.String())
		}
	}
	return lines
}

func (d Diff) encode() []byte {
	encoded, _ := json.Marshal(&d) // its texts come from a JSON document
	return encoded
}

// risky reports whether the change loses something that would take work to enter
// again, or adds much at once. The Agent page's switches are turned back in a click.
func (d Diff) risky() bool {
	additions := 0
	for _, change := range d.Settings {
		if change.Section != Agent && change.From != "" {
			return true
		}
	}
	for _, p := range d.Policies {
		if additions += len(p.Changes); slices.ContainsFunc(p.Changes, func(c policy.Change) bool { return c.From != policy.Inherit && c.From != c.To }) {
			return true
		}
	}
	return additions >= manyChanges
}

func compare(from, to *settings.Config) (d Diff) {
	d.items(Agent, accessItems(from.Access), accessItems(to.Access))
	d.items(Projects, projectItems(from.Projects), projectItems(to.Projects))
	d.items(Budgets, budgetItems(from), budgetItems(to))
	d.items(Broker, brokerItems(from.Broker), brokerItems(to.Broker))
	d.policy("Station policy", from.Policy, to.Policy)
	before := map[string]policy.Policy{}
	for _, p := range from.Projects {
		before[p.ID] = p.Policy
	}
	for _, p := range to.Projects {
		d.policy("Policy of "+p.Name, before[p.ID], p.Policy)
		delete(before, p.ID)
	}
	for _, p := range from.Projects {
		d.policy("Policy of "+p.Name, before[p.ID], policy.Policy{})
	}
	return d
}

func (d *Diff) policy(title string, from, to policy.Policy) {
	if changes := policy.Diff(from, to); len(changes) > 0 {
		d.Policies = append(d.Policies, PolicyChanges{title, changes})
	}
}

// item is one thing in the settings. Its text says all that it is.
type item struct{ id, subject, text string }

func (d *Diff) items(section Section, from, to []item) {
	before := make(map[string]string, len(from))
	for _, was := range from {
		before[was.id] = was.text
	}
	for _, is := range to {
		if before[is.id] != is.text {
			d.Settings = append(d.Settings, Change{section, is.subject, before[is.id], is.text})
		}
		delete(before, is.id)
	}
	for _, was := range from {
		if _, gone := before[was.id]; gone {
			d.Settings = append(d.Settings, Change{section, was.subject, was.text, ""})
		}
	}
}

func accessItems(access settings.Access) []item {
	state := map[bool]string{true: "open", false: "closed"}
	items := []item{{"on", "Agent access", state[access.On]}, {"port", "Local port", strconv.Itoa(access.Port)}}
	for _, area := range capability.Areas {
		items = append(items, item{"area " + string(area.ID), "The " + area.Title + " area", state[access.Has(area.ID)]})
	}
	return items
}

func projectItems(projects []settings.Project) (items []item) {
	for _, p := range projects {
		folders := make([]string, 0, len(p.Folders))
		for _, host := range slices.Sorted(maps.Keys(p.Folders)) {
			folders = append(folders, " at "+p.Folders[host])
		}
		items = append(items, item{p.ID, p.Name, p.Name + strings.Join(folders, " and")})
		for _, want := range p.Wants {
			wanted := "the " + string(want.Kind) + " " + want.Name
			items = append(items, item{p.ID + wanted, p.Name, "wants " + wanted})
		}
	}
	return items
}

func budgetItems(c *settings.Config) (items []item) {
	for _, b := range c.Budgets {
		items = append(items, item{b.ID, b.Name, b.Describe(c)})
	}
	return items
}

func brokerItems(broker settings.Broker) (items []item) {
	add := func(subject, text string) { items = append(items, item{subject, subject, text}) }
	for _, operation := range broker.Operations {
		add("The operation "+operation.Name, operation.String())
	}
	for _, route := range broker.Routes {
		add("The "+route.API.Title()+" model route", route.String())
	}
	for _, price := range broker.Prices {
		add("The price of "+price.Model, price.String())
	}
	return items
}

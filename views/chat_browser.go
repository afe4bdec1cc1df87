package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"interlock/internal/catalog"
	"interlock/internal/task"
)

// chip is a selection as chat.js keeps it.
type chip struct {
	Value string `json:"value"` // for the form: the query of the identity's card, with its kind
	Name  string `json:"name"`
	Kind  string `json:"kind"`
}

func chipOf(ref catalog.Ref) chip {
	value := queryOf("kind", string(ref.Kind), "name", ref.Name, "digest", string(ref.Digest))
	return chip{value, PlainText(excerpt(ref.Name)), string(ref.Kind)}
}

// composition is what chat.js puts into the composer.
type composition struct {
	Draft string `json:"draft,omitzero"` // the id of the draft that it would replace
	Text  string `json:"text"`
	Chips []chip `json:"chips"`
}

func compose(draft, text string, selections ...catalog.Ref) string {
	c := composition{Draft: draft, Text: strings.ToValidUTF8(text, "\uFFFD")}
	for _, ref := range selections {
		c.Chips = append(c.Chips, chipOf(ref))
	}
	encoded, _ := json.Marshal(c) // valid strings always encode
	return string(encoded)
}

// ChoicesPage is the list of a chat's capability browser.
type ChoicesPage struct {
	Task    task.Task
	Choices []task.Choice
	More    bool
	Search  string
	Names   Names
}

type choiceGroup struct {
	title   string
	choices []task.Choice
}

func (p ChoicesPage) groups() []choiceGroup {
	groups := []choiceGroup{{title: "Wanted by the project"}, {title: "Can be selected"}, {title: "Cannot be selected"}}
	for _, choice := range p.Choices {
		group := &groups[2]
		if choice.Wanted {
			group = &groups[0]
		} else if choice.Obstacle == "" {
			group = &groups[1]
		}
		group.choices = append(group.choices, choice)
	}
	return slices.DeleteFunc(groups, func(g choiceGroup) bool { return len(g.choices) == 0 })
}

// cardURL picks the Task's host, if that has the capability.
func (p ChoicesPage) cardURL(row catalog.Row) string {
	host := ""
	if slices.ContainsFunc(row.Places, func(place catalog.Place) bool { return place.Host == p.Task.Host }) {
		host = p.Task.Host
	}
	return Link(TaskPath(p.Task.ID)+"/choices/"+string(row.Kind), "name", row.Name, "digest", string(row.Digest), "host", host)
}

func choiceSummary(choice task.Choice) string {
	return excerpt(cmp.Or(choice.Obstacle, choice.Description, choice.Target))
}

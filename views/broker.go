package views

import (
	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/environment"
	"interlock/internal/settings"
)

// BrokerChoices is what the broker's forms choose from.
type BrokerChoices struct {
	Secrets []environment.Entry // the use-only ones, by name
	View    *settings.View
}

// secrets lists each name once, and keeps one that is in use though its secret is gone.
func (c BrokerChoices) secrets(chosen string, stationOnly bool) []Option {
	options := []Option{}
	add := func(name, label string) {
		if name != "" && !hasOption(options, name) {
			options = append(options, Option{Value: name, Label: label})
		}
	}
	for _, secret := range c.Secrets {
		if secret.Project == "" {
			add(secret.Name, secret.Name)
		} else if !stationOnly {
			add(secret.Name, secret.Name+" (of "+secret.ProjectName+")")
		}
	}
	// None is chosen for the person: the wrong one would go to this service.
	if add(chosen, chosen+" (missing)"); chosen == "" && len(options) > 0 {
		return append([]Option{{Label: "Choose a secret"}}, options...)
	}
	return options
}

// projects keeps a removed project that is in use, so that saving never widens an operation unasked.
func (c BrokerChoices) projects(chosen string) []Option {
	options := []Option{{Label: "Every project, and the bare URL"}}
	for _, project := range c.View.Projects {
		options = append(options, Option{Value: project.ID, Label: project.Name})
	}
	return withChosen(options, chosen, "A removed project")
}

// OperationPath returns the path of an operation's page.
func OperationPath(o broker.Status) string { return "/broker/operations/" + o.Operation.Name }

func standingTone(standing broker.Standing) Tone {
	switch standing {
	case broker.Apart:
		return Good
	case broker.Shared:
		return Warn
	default:
		return Unsure
	}
}

func priceDraft(p settings.Price) broker.PriceDraft {
	dollars := func(rate settings.Rate) string { return amount.Dollars.Text(int64(rate)) }
	draft := broker.PriceDraft{Model: p.Model, Input: dollars(p.Input), Output: dollars(p.Output), CacheRead: dollars(p.CacheRead), CacheWrite: dollars(p.CacheWrite)}
	if p.Window > 0 {
		draft.Window = amount.Tokens.Text(p.Window)
	}
	return draft
}

// ArgumentField names the field of a parameter. A field called action or reset would hide its form's own member from scripts.
func ArgumentField(parameter string) string { return "argument-" + parameter }

// argumentInput is the field of a parameter in a test call.
func argumentInput(p settings.Parameter) Input {
	in := Input{Name: ArgumentField(p.Name), ID: ArgumentField(p.Name), Label: p.Name, Hint: p.Help}
	choices := p.Choices
	switch p.Type {
	case settings.Boolean:
		choices = []string{"false", "true"}
	case settings.List:
		in.Rows, in.Placeholder = 2, "One on each line"
	case settings.Integer, settings.Number:
		in.Placeholder = "A number"
	case settings.String:
	}
	if choices != nil && p.Optional {
		choices = append([]string{""}, choices...)
	}
	for _, choice := range choices {
		in.Options = append(in.Options, Option{Value: choice, Label: choice})
	}
	if p.Optional {
		in.Label += " (optional)"
	}
	return in
}

package views

import (
	"slices"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Option is one choice of a select or a segmented control.
type Option struct {
	Value, Label string
	Tone         Tone // of a segment while it is chosen
}

// Options returns a choice for each value, under the name that title gives it.
func Options[T ~string](title func(T) string, values ...T) []Option {
	list := make([]Option, len(values))
	for i, value := range values {
		list[i] = Option{Value: string(value), Label: title(value)}
	}
	return list
}

// DecisionOption returns the word and the tone of a decision.
func DecisionOption(d policy.Decision) Option {
	tone := Neutral
	switch d {
	case policy.Allow:
		tone = Good
	case policy.Ask:
		tone = Warn
	case policy.Deny:
		tone = Bad
	case policy.Inherit:
	}
	return Option{string(d), d.Title(), tone}
}

func decisionOptions(decisions ...policy.Decision) []Option {
	list := make([]Option, len(decisions))
	for i, decision := range decisions {
		list[i] = DecisionOption(decision)
	}
	return list
}

func providerOptions() []Option {
	return Options(capability.Provider.Title, capability.Interlock, capability.Claude, capability.Codex, capability.Gemini, capability.Cursor)
}

// ProjectOptions returns a choice for each project.
func ProjectOptions(projects []settings.Project) (list []Option) {
	for _, project := range projects {
		list = append(list, Option{Value: project.ID, Label: PlainText(project.Name)})
	}
	return list
}

func hasOption(options []Option, value string) bool {
	return slices.ContainsFunc(options, func(o Option) bool { return o.Value == value })
}

// withChosen adds a choice that is made but no longer offered, such as a removed project.
func withChosen(options []Option, value, label string) []Option {
	if value == "" || hasOption(options, value) {
		return options
	}
	return append(slices.Clip(options), Option{Value: value, Label: label})
}

package budget

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"interlock/internal/amount"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/shell"
)

const (
	maxName       = 64
	maxCapability = 256
)

// Spec is a budget as somebody types it. Its Project is an id or a name. With
// no Meter at all, it counts what the budget of that name counts already.
type Spec struct {
	Name string `json:"name"`
	settings.Meter
	Limit string `json:"limit"`
	Price string `json:"price,omitzero"`
	// OnlyNew refuses a name that is taken.
	OnlyNew bool `json:"only_new,omitzero"`
}

// resolve checks the spec, and makes a new budget of it.
func (s *Service) resolve(ctx context.Context, spec Spec) (settings.Budget, error) {
	b := settings.Budget{ID: newID(), Name: tidy(spec.Name), Meter: spec.Meter, Since: s.now().UTC().Truncate(time.Microsecond)}
	b.Project, b.Task, b.Capability, b.Tool = tidy(b.Project), tidy(b.Task), tidy(b.Capability), tidy(b.Tool)
	if err := cmp.Or(checkName(b.Name), checkMeter(b.Meter)); err != nil {
		return b, err
	}
	var err error
	if b.Limit, err = b.Unit.Parse("limit", spec.Limit); err != nil {
		return b, err
	}
	if b.Price, err = priceOf(b.Meter, spec.Price); err != nil {
		return b, err
	}
	if b.Project, err = s.config.Settings.View().ProjectID(b.Project); err != nil {
		return b, beside("project", err)
	}
	if b.Task != "" {
		if _, err := s.config.Names.Task(ctx, b.Task); err != nil {
			return b, beside("task", err)
		}
	}
	if b.Tool != "" && s.config.Settings.View().IsOperation(b.Kind, b.Capability) {
		return b, fault.Field("tool", "%s is an operation of the broker, which is one tool. Leave the tool empty.", b.Capability)
	}
	if b.Kind == capability.Shell {
		b.Capability, err = commandName(b.Capability)
	} else if b.Kind != "" {
		b.Digests, _, err = s.config.Names.Capability(ctx, b.Kind, b.Capability)
	}
	return b, err
}

// commandName returns the name under which the journal counts the command. It
// refuses what is no such name, since that budget would never count anything.
func commandName(typed string) (string, error) {
	var commands []shell.Command
	err := shell.Read(typed, shell.Env{}, func(c *shell.Command) { commands = append(commands, *c) })
	switch {
	case err != nil || len(commands) == 0 || commands[0].Unreadable != "" || commands[0].Thin || commands[0].Scripts != nil:
		return "", fault.Field("capability", "Name a program, with a subcommand if you like, such as curl or git push. A script, or a wrapper such as env, cannot be counted.")
	case len(commands) > 1 || len(strings.Fields(typed)) != len(strings.Fields(commands[0].Name)):
		return "", fault.Field("capability", "Commands are counted by their name, whatever follows it. The name of this one is %q.", commands[0].Name)
	}
	return commands[0].Name, nil
}

func beside(field string, err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.Field(field, "%s", err)
	}
	return err
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxName || !visible(name) {
		return fault.Field("name", "Give the budget a name of 1 to %d visible characters.", maxName)
	}
	return nil
}

func visible(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

func checkMeter(m settings.Meter) error {
	switch {
	case !slices.Contains(amount.Units, m.Unit):
		return fault.Field("unit", "A budget counts calls, tokens or dollars.")
	case m.Period != "" && !slices.Contains(settings.Periods, m.Period):
		return fault.Field("period", "There is no period %.32q. Choose minute, hour, day, week or month, or none.", m.Period)
	case !slices.Contains([]capability.Kind{"", capability.MCP, capability.Skill, capability.Shell}, m.Kind):
		return fault.Field("kind", "A budget can be on an MCP server (mcp), a skill (skill) or a command (shell).")
	case m.Kind == "" && m.Capability != "":
		return fault.Field("kind", "Say whether %.64q is an MCP server, a skill or a command.", m.Capability)
	case m.Kind != "" && m.Capability == "":
		return fault.Field("capability", "Name the %s.", settings.CapabilityNoun(m.Kind))
	case len(m.Capability) > maxCapability || !visible(m.Capability):
		return fault.Field("capability", "A name has at most %d bytes, all of them visible.", maxCapability)
	case m.Tool != "" && m.Kind != capability.MCP:
		return fault.Field("tool", "Only an MCP server has tools.")
	case len(m.Tool) > maxCapability || !visible(m.Tool):
		return fault.Field("tool", "A name has at most %d bytes, all of them visible.", maxCapability)
	case m.Unit == amount.Tokens && m.Kind != "":
		return fault.Field("unit", "Tokens are used by a model, and nothing says how many of them one %s caused. Count its calls, or set the budget on a project or a Task.",
			settings.CapabilityNoun(m.Kind))
	}
	return nil
}

func priceOf(m settings.Meter, text string) (int64, error) {
	priced := m.Unit == amount.Dollars && m.Kind != ""
	if tidy(text) == "" {
		text = "0"
	}
	price, err := amount.Dollars.Parse("price", text)
	switch {
	case err != nil:
		return 0, err
	case priced && price == 0:
		return 0, fault.Field("price", "A budget in dollars on a %s needs the price of one call.", settings.CapabilityNoun(m.Kind))
	case !priced && price > 0:
		return 0, fault.Field("price", "Only a budget in dollars on a server, a skill or a command has a price. Models' prices are on the Broker page.")
	}
	return price, nil
}

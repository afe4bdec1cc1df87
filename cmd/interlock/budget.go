package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/clip"
)

func budgetCommand() *cobra.Command {
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove a budget", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			summary, err := call(cmd, api.RemoveBudget, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "%s", summary)
		}}
	return parent("budget", "Limit calls, tokens or dollars", budgetListCommand(), budgetShowCommand(), budgetSetCommand(), budgetSettleCommand(), remove)
}

func budgetSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set NAME (--calls N | --tokens N | --dollars N)", Short: "Add a strict budget, or replace the one of that name", Args: arguments(1, 1),
		Example: "  interlock budget set docs --mcp docs --calls 50\n  interlock budget set models --dollars 20 --per day --project app",
	}
	var spec budget.Spec
	flags := cmd.Flags()
	for _, unit := range amount.Units {
		flags.String(string(unit), "", "the limit, in "+string(unit))
	}
	flags.StringVar((*string)(&spec.Period), "per", "", "start again each minute, hour, day, week or month, in UTC (default: never)")
	flags.StringVar(&spec.Project, "project", "", "count only this project")
	flags.StringVar(&spec.Task, "task", "", "count only the Task with this id")
	flags.String("mcp", "", "count only this MCP server or broker operation")
	flags.StringVar(&spec.Tool, "tool", "", "count only this tool of the server")
	flags.String("skill", "", "count only this skill")
	flags.String("command", "", "count only shell lines that run this command, such as 'git push'")
	flags.StringVar(&spec.Price, "price", "", "what one call costs, with --dollars on a server, skill or command")
	cmd.MarkFlagsOneRequired("calls", "tokens", "dollars")
	cmd.MarkFlagsMutuallyExclusive("calls", "tokens", "dollars")
	cmd.MarkFlagsMutuallyExclusive("mcp", "skill", "command")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not turn a narrow budget into another one.
		for _, name := range []string{"per", "project", "task", "tool"} {
			if flag := flags.Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
				return usageError(cmd, "--"+name+" is empty")
			}
		}
		spec.Name = args[0]
		for _, unit := range amount.Units {
			if flag := flags.Lookup(string(unit)); flag.Changed {
				spec.Unit, spec.Limit = unit, flag.Value.String()
			}
		}
		for name, kind := range map[string]capability.Kind{"mcp": capability.MCP, "skill": capability.Skill, "command": capability.Shell} {
			if flag := flags.Lookup(name); flag.Changed {
				spec.Kind, spec.Capability = kind, flag.Value.String()
			}
		}
		set, err := call(cmd, api.SetBudget, spec)
		if err != nil {
			return err
		}
		return say(cmd, "%s\n%s", set.Summary, standing(set.Budget))
	}
	return cmd
}

// standing says what is left of a budget, and where it holds.
func standing(b budget.Status) string {
	lines := []string{b.Unit.Format(b.Left) + " left. Resets: " + resets(b) + "."}
	for _, force := range budget.Forces {
		lines = append(lines, force.Title()+": "+cmp.Or(strings.Join(b.RoutesWith(force), ", "), "Nowhere")+".")
	}
	return strings.TrimSpace(strings.Join(append(lines, b.Remark), "\n"))
}

func resets(b budget.Status) string {
	if b.Resets.IsZero() {
		return "never"
	}
	return b.Resets.UTC().Format(budget.ResetLayout)
}

func budgetListCommand() *cobra.Command {
	return listCommand("list", "List the budgets with what is left", api.ListBudgets, table[budget.Status]{
		empty:   "No budgets. Add one with `interlock budget set NAME --calls N`.",
		heading: []string{"NAME", "LEFT", "RESERVED", "RESETS", "ALLOWS"},
		row: func(b budget.Status) []string {
			return []string{b.Name, b.Unit.Number(b.Left), b.Unit.Number(b.Reserved), resets(b), b.Description}
		},
	})
}

func budgetShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show a budget, where it is strict, and its unknown outcomes", Args: arguments(1, 1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := call(cmd, api.ShowBudget, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, b)
		}
		n := b.Unit.Number
		used := fmt.Sprintf("Spent %s, observed %s, in flight %s, unknown %s.", n(b.Spent), n(b.Observed), n(b.InFlight()), n(b.Unknown))
		rows := make([][]string, len(b.Outcomes))
		for i, u := range b.Outcomes {
			rows[i] = []string{u.ID, localTime(u.Time), n(u.Reserved), clip.Letters(u.Name, 60)}
		}
		return errors.Join(say(cmd, "%s: %s\n%s\n%s\n", b.Name, b.Description, used, standing(b.Status)),
			printTable(cmd, "No outcome is unknown.", []string{"UNKNOWN OUTCOME", "TIME", "RESERVED", "ACTION"}, rows))
	}
	return cmd
}

func budgetSettleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "settle NAME (OUTCOME | --all) --used AMOUNT", Short: "Say, once, what an unknown outcome used", Args: arguments(1, 2)}
	used := cmd.Flags().String("used", "", "an amount, 0 if it did not happen, or \""+budget.AsReserved+"\"")
	all := cmd.Flags().Bool("all", false, "settle every unknown outcome of the budget")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settlement := api.Settlement{Budget: args[0], Used: *used}
		if len(args) == 2 {
			settlement.ID = args[1]
		}
		if *all == (settlement.ID != "") || *used == "" {
			return usageError(cmd, "usage: "+cmd.UseLine())
		}
		summary, err := call(cmd, api.SettleBudget, settlement)
		if err != nil {
			return err
		}
		return say(cmd, "%s", summary)
	}
	return cmd
}

package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/amount"
	"interlock/internal/clip"
	"interlock/internal/journal"
	"interlock/internal/usage"
)

func usageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "usage", Short: "Show the totals of what was observed", Args: arguments(0, 0)}
	var q usage.Query
	flags := cmd.Flags()
	flags.StringVar((*string)(&q.Work), "of", "", "what to count: calls (the default), runs or model")
	flags.StringVar((*string)(&q.By), "by", "", "identity, capability, project, task, host, provider or period")
	flags.StringVar((*string)(&q.Period), "period", "", "a month (2027-01) or a day (2027-01-04), in UTC (default: all time)")
	flags.StringVar(&q.Name, "name", "", "only the capability with this name")
	flags.StringVar(&q.Project, "project", "", "only this project")
	flags.StringVar(&q.Task, "task", "", "only the Task with this id")
	flags.StringVar(&q.Host, "host", "", "only this host")
	flags.StringVar((*string)(&q.Provider), "provider", "", "only this provider")
	asJSON, asCSV := jsonFlag(cmd), flags.Bool("csv", false, "print CSV, for a spreadsheet")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if collectSeldom(); *asJSON {
			return printReply(cmd, api.ListUsage, q)
		}
		rows, err := call(cmd, api.ListUsage, q)
		if err != nil {
			return err
		} else if *asCSV {
			return usage.WriteCSV(cmd.OutOrStdout(), rows)
		}
		table := make([][]string, len(rows))
		for i := range rows {
			table[i] = usageCells(&rows[i])
		}
		return printTable(cmd, "Nothing was observed.", []string{"NAME", "KIND", "DIGEST", "CALLS", "ERRORS", "ASKS", "REFUSALS", "TOKENS", "COST"}, table)
	}
	return cmd
}

func usageCells(r *usage.Row) []string {
	calls := "unknown"
	if r.Calls != nil {
		calls = strconv.FormatInt(*r.Calls, 10)
	}
	cells := []string{clip.Letters(cmp.Or(r.Name, r.Title, string(r.Period), "(none)"), 40), string(r.Kind), r.Digest.Short(), calls}
	for _, n := range [...]int64{r.Errors, r.Asks, r.Refusals} {
		cells = append(cells, reported(amount.Calls, n))
	}
	return append(cells, spent(amount.Tokens, r.Tokens), spent(amount.Dollars, r.Cost))
}

func spent(unit amount.Unit, q usage.Quantity) string {
	text := reported(unit, q.Value)
	switch {
	case q.Partial > 0:
		return "at least " + text
	case q.Basis == journal.Estimated:
		return "about " + text
	}
	return text
}

func reported(unit amount.Unit, n int64) string {
	if n == 0 {
		return "-"
	}
	return unit.Number(n)
}

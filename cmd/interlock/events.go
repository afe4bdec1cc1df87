package main

import (
	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/journal"
)

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "Show the journal, newest first", Args: arguments(0, 0)}
	var filter journal.Filter
	cmd.Flags().StringVar((*string)(&filter.Area), "area", "", "only this area: agent, catalog, governance, accounts or station")
	cmd.Flags().StringVar((*string)(&filter.Kind), "kind", "", "only this kind, such as call or refusal")
	cmd.Flags().StringVar((*string)(&filter.Decision), "decision", "", "only this decision: allow, ask or deny")
	cmd.Flags().StringVar(&filter.Text, "search", "", "only events that hold this text")
	limit := cmd.Flags().Int("limit", journal.DefaultLimit, "how many at most")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 1 {
			return usageError(cmd, "--limit must be 1 or more")
		}
		entries, err := fetchEvents(cmd, filter, *limit)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, entries)
		}
		rows := make([][]string, len(entries))
		for i, e := range entries {
			rows[i] = []string{localTime(e.Time), string(e.Area), string(e.Kind),
				shorten(e.Name, 40), string(e.Decision), string(e.Result), shorten(e.Preview, 60)}
		}
		return printTable(cmd, "No events.", []string{"TIME", "AREA", "KIND", "NAME", "DECISION", "OUTCOME", "DETAILS"}, rows)
	}
	return cmd
}

func fetchEvents(cmd *cobra.Command, filter journal.Filter, limit int) ([]journal.Entry, error) {
	c, err := dial(cmd)
	if err != nil {
		return nil, err
	}
	var entries []journal.Entry
	for {
		filter.Limit = min(limit-len(entries), journal.MaxLimit)
		page, err := perform(c, api.ListEvents, filter)
		if entries = append(entries, page.Entries...); err != nil || page.Next == 0 || len(entries) == limit {
			return entries, err
		}
		filter.Before = page.Next
	}
}

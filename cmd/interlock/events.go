package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/clip"
	"interlock/internal/fleet"
	"interlock/internal/journal"
)

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "Show the journal, newest first", Args: arguments(0, 0)}
	var filter journal.Filter
	cmd.Flags().StringVar((*string)(&filter.Area), "area", "", "only this area: agent, catalog, governance, accounts or station")
	cmd.Flags().StringVar((*string)(&filter.Kind), "kind", "", "only this kind, such as call or refusal")
	cmd.Flags().StringVar((*string)(&filter.Decision), "decision", "", "only this decision: allow, ask or deny")
	cmd.Flags().StringVar(&filter.Text, "search", "", "only events that hold this text")
	cmd.Flags().StringVar(&filter.Host, "host", "", "only this host's")
	limit := cmd.Flags().Int("limit", journal.DefaultLimit, "how many at most")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 1 {
			return usageError(cmd, "--limit must be 1 or more")
		}
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		entries, err := fetchEvents(c, filter, *limit)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, entries)
		}
		hosts, err := perform(c, api.ListHosts, api.None{})
		if err != nil {
			return err
		}
		return printEvents(cmd, entries, hosts)
	}
	return cmd
}

// printEvents names the hosts only if there are several.
func printEvents(cmd *cobra.Command, entries []journal.Entry, hosts []fleet.Host) error {
	names := map[string]string{}
	for _, host := range hosts {
		names[host.ID] = host.Name
	}
	rows := [][]string{{"TIME", "HOST", "AREA", "KIND", "NAME", "DECISION", "OUTCOME", "DETAILS"}}
	for _, e := range entries {
		rows = append(rows, []string{localTime(e.Time), cmp.Or(names[e.Host], e.Host), string(e.Area), string(e.Kind),
			clip.Letters(e.Name, 40), string(e.Decision), string(e.Result), clip.Letters(e.Preview, 60)})
	}
	if len(hosts) == 1 {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 1, 2)
		}
	}
	return printTable(cmd, "No events.", rows[0], rows[1:])
}

func fetchEvents(c *client, filter journal.Filter, limit int) ([]journal.Entry, error) {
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

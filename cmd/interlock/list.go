package main

import (
	"github.com/spf13/cobra"

	"interlock/handlers/api"
)

// table is how a list is printed for people.
type table[T any] struct {
	empty   string // stands in its place if there are no rows
	heading []string
	row     func(T) []string
}

func (t table[T]) print(cmd *cobra.Command, items []T) error {
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = t.row(item)
	}
	return printTable(cmd, t.empty, t.heading, rows)
}

// listCommand returns a command that prints a list as that table or, with --json, as it is.
func listCommand[T any](use, short string, list api.Operation[api.None, []T], t table[T]) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: arguments(0, 0)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		items, err := call(cmd, list, api.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, items)
		}
		return t.print(cmd, items)
	}
	return cmd
}

package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/station"
)

func uninstallCommand() *cobra.Command {
	var confirm func() error
	var dryRun, purge bool
	cmd := onStation("uninstall", "Disconnect every provider, move servers back and remove the service", func(cmd *cobra.Command, config station.Config) error {
		steps := config.PreviewUninstall(cmd.Context(), purge)
		if err := say(cmd, "Uninstalling will:\n  %s", strings.Join(steps, "\n  ")); err != nil || dryRun {
			return err
		}
		if err := confirm(); err != nil {
			return err
		}
		notes, err := config.Uninstall(cmd.Context(), purge)
		if err == nil {
			notes = append(notes, "Interlock is uninstalled for "+config.Data+". Restart the providers' open sessions, and remove the program the way you installed it.")
		}
		for _, note := range notes {
			err = errors.Join(err, say(cmd, "%s", note))
		}
		return err
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the steps, and take none")
	confirm = yesFlag(cmd, "uninstall")
	cmd.Flags().BoolVar(&purge, "delete-data", false, "also delete the users, rules, added servers, secrets and journal, for good")
	return cmd
}

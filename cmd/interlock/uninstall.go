package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/fault"
	"interlock/internal/station"
)

func uninstallCommand() *cobra.Command {
	var consent connecting
	var purge bool
	cmd := onStation("uninstall", "Disconnect every provider, move servers back and remove the service", func(cmd *cobra.Command, config station.Config) error {
		steps := config.PreviewUninstall(cmd.Context(), purge)
		if err := say(cmd, "Uninstalling will:\n  %s", strings.Join(steps, "\n  ")); err != nil || consent.dryRun {
			return err
		}
		consent.cmd = cmd
		agreed := consent.yes
		if err := consent.offer(&agreed, true, "Go ahead?"); err != nil {
			return err
		}
		if !agreed {
			return fault.New(fault.Invalid, "Nothing was changed. Add --yes to uninstall.")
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
	cmd.Flags().BoolVar(&consent.dryRun, "dry-run", false, "show the steps, and take none")
	cmd.Flags().BoolVarP(&consent.yes, "yes", "y", false, "uninstall without asking")
	cmd.Flags().BoolVar(&purge, "delete-data", false, "also delete the users, rules, added servers, secrets and journal, for good")
	return cmd
}

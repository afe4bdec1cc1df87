package main

import (
	"github.com/spf13/cobra"

	"interlock/internal/station"
	"interlock/internal/tray"
)

func trayCommand() *cobra.Command {
	return onStation("tray", "Show Interlock's state and waiting Asks in the notification area", func(cmd *cobra.Command, config station.Config) error {
		return tray.Run(cmd.Context(), config.Data)
	})
}

package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"interlock/internal/bridge"
	"interlock/internal/station"
)

// restartTime is long enough for a station to restart, and short for a client to wait for an error.
const restartTime = 5 * time.Second

func stdioCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stdio", Short: "Bridge standard input and output to the endpoint, for clients that only start programs", Args: arguments(0, 0)}
	project := cmd.Flags().String("project", "", "the project whose policy and servers apply (default: the one that holds the working folder)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		data, err := dataFolderOf(cmd)
		if err != nil {
			return err
		}
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return bridge.Run(cmd.Context(), bridge.Config{
			In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Patience: restartTime,
			Locate: func(ctx context.Context) (string, error) { return station.EndpointURL(ctx, data, *project, dir) },
		})
	}
	return cmd
}

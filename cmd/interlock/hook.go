package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/station"
)

// hookCommand is reached only when the courier has not answered at the start of the process.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hook PROVIDER", Short: "Answer a provider's hook (connect installs this)"}
	// A provider lets the call through when its hook exits with 1, and blocks it at 2.
	block := func(cmd *cobra.Command, err error) error {
		if err != nil {
			cmd.PrintErrln("interlock:", printableLines(err.Error()))
			os.Exit(2)
		}
		return nil
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return block(cmd, usageError(cmd, err.Error())) })
	cmd.Args = func(cmd *cobra.Command, args []string) error { return block(cmd, providerArgument(cmd, args)) }

	var request courier.Request
	cmd.Flags().DurationVar(&request.Wait, "wait", courier.DefaultWait, "how long an Ask is held; keep it below the hook's time-out")
	cmd.Flags().BoolVar(&request.Terminal, "ask-in-terminal", false, "leave an Ask to Claude Code's own prompt")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Provider = args[0]
		config, configErr := stationConfig(cmd)
		reply := hook.Run(cmd.Context(), config.Data, request, cmd.InOrStdin(), func(ctx context.Context) (*hook.Service, io.Closer, error) {
			if configErr != nil {
				return nil, nil, configErr
			}
			s, err := station.OpenExisting(ctx, config)
			if err != nil {
				return nil, nil, err
			}
			return s.Hooks, s, nil
		})
		_, err := cmd.OutOrStdout().Write(reply)
		return block(cmd, err)
	}
	return cmd
}

func providerArgument(cmd *cobra.Command, args []string) error {
	if err := arguments(1, 1)(cmd, args); err != nil {
		return err
	}
	return hook.CheckProvider(capability.Provider(args[0]))
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// hookCommand serves the spellings that the courier does not recognise at the start of the process.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hook PROVIDER", Short: "Answer a provider's hook (connect installs this)"}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		endHook(usageError(cmd, err.Error()))
		return nil
	})
	var request courier.Request
	cmd.Flags().DurationVar(&request.Wait, "wait", courier.DefaultWait, "how long an Ask is held; keep it below the hook's time-out")
	cmd.Flags().BoolVar(&request.Terminal, "ask-in-terminal", false, "leave an Ask to Claude Code's own prompt")
	cmd.Run = func(cmd *cobra.Command, args []string) {
		data, err := dataFolderOf(cmd)
		if err := errors.Join(providerArgument(cmd, args), err); err != nil {
			endHook(err)
		}
		request.Provider = args[0]
		endHook(answerHook(cmd.Context(), data, request))
	}
	return cmd
}

func answerHook(ctx context.Context, data string, request courier.Request) error {
	_, err := os.Stdout.Write(hook.Run(ctx, data, request, os.Stdin, func(ctx context.Context) (*hook.Service, func() error, error) {
		machine, err := provider.ThisMachine()
		if err != nil {
			return nil, nil, err
		}
		s, err := station.OpenExisting(ctx, station.Config{Data: data, Machine: machine})
		if err != nil {
			return nil, nil, err
		}
		return s.Hooks, func() error { return s.CloseAfterHook(ctx) }, nil
	}))
	return err
}

// endHook ends the process. A provider lets the call through when its
// hook exits with 1, and blocks it at 2.
func endHook(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "interlock:", printableLines(err.Error()))
		os.Exit(2)
	}
	os.Exit(0)
}

func providerArgument(cmd *cobra.Command, args []string) error {
	if err := arguments(1, 1)(cmd, args); err != nil {
		return err
	}
	return hook.CheckProvider(capability.Provider(args[0]))
}

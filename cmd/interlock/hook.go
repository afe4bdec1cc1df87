package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/hook/standalone"
)

// hookCommand serves the spellings that the courier does not recognise at the start of the process.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hook PROVIDER", Short: "Answer a provider's hook (connect installs this)"}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		failHook(usageError(cmd, err.Error()))
		return nil
	})
	var request courier.Request
	cmd.Flags().DurationVar(&request.Wait, "wait", courier.DefaultWait, "how long an Ask is held; keep it below the hook's time-out")
	cmd.Flags().BoolVar(&request.Terminal, "ask-in-terminal", false, "leave an Ask to Claude Code's own prompt")
	cmd.Run = func(cmd *cobra.Command, args []string) {
		data, err := dataFolderOf(cmd)
		if err := errors.Join(providerArgument(cmd, args), err); err != nil {
			failHook(err)
		}
		request.Provider = args[0]
		courier.Exit(standalone.Answer(cmd.Context(), data, request))
	}
	return cmd
}

// failHook ends the process. A provider lets the call through when its
// hook exits with 1, and blocks it at 2.
func failHook(err error) {
	fmt.Fprintln(os.Stderr, "interlock:", printableLines(err.Error()))
	os.Exit(2)
}

func providerArgument(cmd *cobra.Command, args []string) error {
	if err := arguments(1, 1)(cmd, args); err != nil {
		return err
	}
	return hook.CheckProvider(capability.Provider(args[0]))
}

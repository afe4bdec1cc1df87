// Command interlock decides, enforces and records what AI agents may do on a computer.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	takeToken()
	runtime.MemProfileRate = 0 // a library links the profiler in, and nothing reads it
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "interlock:", printableLines(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "interlock",
		Short:         "Decide, enforce and record what AI agents may do on this computer",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().String("data", "", "the data folder (default: $INTERLOCK_DATA, or interlock in your configuration folder)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	addGroup(root, "On this computer, without signing in:",
		serveCommand(),
		setupCommand(),
		scanCommand(),
		checkCommand(),
		connectCommand(),
		disconnectCommand(),
		hookCommand(),
		stdioCommand(),
		serviceCommand(),
		trayCommand(),
		doctorCommand(),
		backupCommand(),
		restoreCommand(),
		updateCommand(),
		uninstallCommand(),
		versionCommand(),
	)
	addGroup(root, "With the server running, under your role:",
		accessCommand(),
		areaCommand(),
		catalogCommand(),
		serverCommand(),
		approveCommand(),
		revokeCommand(),
		diagnoseCommand(),
		asksCommand(),
		answerCommand(),
		eventsCommand(),
		usageCommand(),
		journalCommand(),
		policyCommand(), projectCommand(),
		snapshotCommand(),
		budgetCommand(),
		brokerCommand(),
		taskCommand(),
		secretCommand(),
		linkCommand(),
		hostCommand(),
		userCommand(),
	)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// parent returns a command that only holds others, and fails on a word that is none of them.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError(cmd, fmt.Sprintf("%q is not one of its commands", args[0]))
		}
		return usageError(cmd, "it needs a subcommand")
	}}
	cmd.AddCommand(children...)
	return cmd
}

// arguments accepts from least to most arguments; a negative most sets no bound.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError(cmd, "usage: "+cmd.UseLine())
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s; see `%s --help`", problem, cmd.CommandPath())
}

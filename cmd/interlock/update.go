package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/provider"
	"interlock/internal/station"
	"interlock/internal/version"
)

func updateCommand() *cobra.Command {
	return onStation("update", "Bring the hooks, the service and the data to this program's version (downloads nothing)", update)
}

func update(cmd *cobra.Command, config station.Config) error {
	ctx, background := cmd.Context(), config.Background()
	if err := config.RefuseForeground("It updates everything when it is started again."); err != nil {
		return err
	}
	installed := background.Status(ctx).Installed()
	hooked := slices.ContainsFunc(provider.Hooked(), func(p capability.Provider) bool {
		line := config.Machine.HookSetup(p).Line
		return line != "" && !config.Machine.HookIsForAnother(p, line, config.Data)
	})
	if !installed && !hooked && !config.HasData() {
		return fault.New(fault.NotFound, "There is nothing to update in %s. If Interlock's data is elsewhere, name it with --data.", config.Data)
	}
	if installed {
		if err := background.Stop(ctx); err != nil {
			return err
		}
	}
	// Opening upgrades the data, and refuses data that is newer than this program before the copy is replaced.
	s, err := station.Open(ctx, config)
	if err == nil {
		err = s.Close()
	}
	if err == nil && (installed || background.HasProgram() || hooked) {
		err = background.KeepProgram()
	}
	if installed {
		err = errors.Join(err, background.Restart(ctx))
	}
	if err != nil {
		return err
	}
	return say(cmd, "Interlock is at version %s. No provider's file was changed.", version.String())
}

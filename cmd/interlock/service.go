package main

import (
	"errors"

	"github.com/spf13/cobra"

	"interlock/internal/account"
	"interlock/internal/station"
)

func serviceCommand() *cobra.Command {
	install := onStation("install", "Install the service with this program and this PATH, and start it", installService)
	install.Flags().String("listen", "", "the loopback address of the pages (default: where they are now)")

	var asJSON *bool
	status := onStation("status", "Say whether the service is installed and running", func(cmd *cobra.Command, config station.Config) error {
		status := config.Background().Status(cmd.Context())
		if *asJSON {
			return printJSON(cmd, status)
		}
		return say(cmd, "%s", status.Summary)
	})
	asJSON = jsonFlag(status)

	run := onStation("run", "What the service manager starts", func(cmd *cobra.Command, config station.Config) error {
		return config.Background().Run(cmd.Context(), func(listen string) error { return serve(cmd, serving{address: listen, asService: true}) })
	})
	run.Hidden = true
	return parent("service", "Keep Interlock running in the background, from your logon on",
		install, status, onStation("uninstall", "Stop and remove the service; hooks and data stay", uninstallService), run)
}

// onStation returns a command without arguments that works on the data folder itself.
func onStation(use, short string, run func(*cobra.Command, station.Config) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		config, err := stationConfig(cmd)
		if err != nil {
			return err
		}
		return run(cmd, config)
	}}
}

func installService(cmd *cobra.Command, config station.Config) (err error) {
	open := station.Open
	if _, stopped := station.Address(config.Data); stopped == nil { // never migrate under a running server
		open = station.OpenExisting
	}
	s, err := open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	status, err := s.Service.Install(cmd.Context(), account.System, cmd.Flag("listen").Value.String())
	if err != nil {
		return err
	}
	if status.Tray != "" {
		status.Summary += "\nThe tray icon starts with your desktop. To see it now, run `interlock tray`."
	}
	key, err := s.Accounts.SetupKey(cmd.Context())
	if key != "" {
		status.Summary += "\nIt has no admin yet. Create one with `interlock setup --user NAME`."
	}
	return errors.Join(err, say(cmd, "%s", status.Summary))
}

func uninstallService(cmd *cobra.Command, config station.Config) error {
	status := config.Background().Status(cmd.Context())
	if !status.Installed() {
		return say(cmd, "No service is installed for %s.", config.Data)
	}
	if err := config.Background().Uninstall(cmd.Context()); err != nil {
		return err
	}
	// This must work with a broken database too, so it is recorded only if it can be.
	if s, err := station.OpenExisting(cmd.Context(), config); err == nil {
		_ = errors.Join(s.Service.Record(cmd.Context(), account.System, "Removed", status), s.Close())
	}
	return say(cmd, "The service is removed. Hooks keep enforcing; while no server runs, what would ask is denied.")
}

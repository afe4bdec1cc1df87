package main

import (
	"errors"

	"github.com/spf13/cobra"

	"interlock/internal/station"
)

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "setup --user NAME", Short: "Create the first admin and print an API token", Args: arguments(0, 0)}
	name := cmd.Flags().String("user", "", "the admin's name")
	readPassword := passwordFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *name == "" {
			return usageError(cmd, "it needs --user")
		}
		config, err := stationConfig(cmd)
		if err != nil {
			return err
		}
		password, err := readPassword()
		if err != nil {
			return err
		}
		s, err := station.Open(cmd.Context(), config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		admin, err := s.Accounts.Setup(cmd.Context(), *name, password)
		if err != nil {
			return err
		}
		token, err := s.Accounts.NewToken(cmd.Context(), admin, "interlock setup")
		if err != nil {
			return err
		}
		return say(cmd, "%s", token)
	}
	return cmd
}

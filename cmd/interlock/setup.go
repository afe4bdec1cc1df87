package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/station"
)

// maxPasswordInput is far more than the longest password takes in any encoding.
const maxPasswordInput = 16 << 10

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

// passwordFlag gives the command --password-stdin, and returns what reads a new password.
func passwordFlag(cmd *cobra.Command) func() (string, error) {
	fromStdin := cmd.Flags().Bool("password-stdin", false, "read the new password from standard input")
	return func() (string, error) {
		if *fromStdin {
			input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxPasswordInput))
			return strings.TrimRight(string(configfile.Text(input)), "\r\n"), err
		}
		if !atTerminal() {
			return "", usageError(cmd, "without a terminal it needs --password-stdin")
		}
		password, err := promptHidden(cmd, "New password: ")
		if err != nil {
			return "", err
		}
		again, err := promptHidden(cmd, "The same again: ")
		if err == nil && again != password {
			err = fault.Field("password", "The two passwords differ. Nothing was changed.")
		}
		return password, err
	}
}

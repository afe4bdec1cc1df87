package main

import (
	"errors"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/station"
)

func userCommand() *cobra.Command {
	role := &cobra.Command{Use: "role NAME admin|manager|reviewer", Short: "Change a user's role", Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			user := account.User{Name: args[0], Role: account.Role(args[1])}
			if _, err := call(cmd, api.SetRole, user); err != nil {
				return err
			}
			return say(cmd, "%s now has the %s role.", user.Name, user.Role.Title())
		}}
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove a user, with their sessions and tokens", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RemoveUser, args[0]); err != nil {
				return err
			}
			return say(cmd, "Removed %s.", args[0])
		}}
	token := &cobra.Command{Use: "token LABEL", Short: "Create an API token of your own and print it", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			token, err := call(cmd, api.NewToken, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "%s", token)
		}}
	return parent("user", "Manage users; recover a password", userListCommand(), userAddCommand(), role, remove, token, userRecoverCommand())
}

func userListCommand() *cobra.Command {
	return listCommand("list", "List the users", api.ListUsers, table[account.User]{
		empty:   "No users.",
		heading: []string{"NAME", "ROLE"},
		row: func(user account.User) []string {
			return []string{user.Name, user.Role.Title()}
		},
	})
}

func userAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add NAME", Short: "Add a user", Args: arguments(1, 1)}
	role := cmd.Flags().String("role", string(account.Reviewer), "admin, manager or reviewer")
	readPassword := passwordFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := dial(cmd)
		if err != nil {
			return err
		}
		user := account.NewUser{Name: args[0], Role: account.Role(*role)}
		if user.Password, err = readPassword(); err != nil {
			return err
		}
		if _, err := perform(server, api.AddUser, user); err != nil {
			return err
		}
		return say(cmd, "Added %s, with the %s role.", user.Name, user.Role.Title())
	}
	return cmd
}

func userRecoverCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "recover NAME", Short: "Set a user's password; needs the data folder, but no server and no sign-in", Args: arguments(1, 1)}
	readPassword := passwordFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		config, err := stationConfig(cmd)
		if err != nil {
			return err
		}
		s, err := station.OpenExisting(cmd.Context(), config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		password, err := readPassword()
		if err != nil {
			return err
		}
		if err := s.Accounts.ResetPassword(cmd.Context(), account.System, args[0], password); err != nil {
			return err
		}
		return say(cmd, "%s has the new password. Their sessions and API tokens are revoked.", args[0])
	}
	return cmd
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/vault"
)

func secretKeyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "key", Short: "Say where the secrets' key is; fails if it is lost or locked", Args: arguments(0, 0),
		RunE: afterKeyChange(func(*client, []string) (api.None, error) { return api.None{}, nil })}
	cmd.AddCommand(
		&cobra.Command{Use: "unlock", Short: "Look for a lost or locked key again", Args: arguments(0, 0),
			RunE: afterKeyChange(func(c *client, _ []string) (api.None, error) { return perform(c, api.UnlockSecrets, api.None{}) })},
		&cobra.Command{Use: "new", Short: "Give up on a lost key, to enter the secrets again", Args: arguments(0, 0),
			RunE: afterKeyChange(func(c *client, _ []string) (api.None, error) { return perform(c, api.NewSecretKey, api.None{}) })},
		&cobra.Command{Use: "move keyring|file", Short: "Put the key in the OS keyring or in a private file", Args: arguments(1, 1),
			RunE: afterKeyChange(func(c *client, args []string) (api.None, error) {
				return perform(c, api.MoveSecretKey, vault.Place(args[0]))
			})},
	)
	return cmd
}

// afterKeyChange makes a command that says where the key is once change is done.
func afterKeyChange(change func(*client, []string) (api.None, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		if _, err := change(c, args); err != nil {
			return err
		}
		switch key, err := perform(c, api.SecretKey, api.None{}); {
		case err != nil:
			return err
		case key.Problem != "":
			return errors.New(key.Problem + " See `interlock secret key --help`.")
		case key.Place == vault.InKeyring:
			return say(cmd, "The key is in the OS keyring.")
		case key.Place == vault.InFile:
			return say(cmd, "The key is in the private file %s in the data folder.", vault.SecretKeyFile)
		}
		return say(cmd, "There is no key yet. The first secret makes one.")
	}
}

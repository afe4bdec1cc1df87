package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/backup"
	"interlock/internal/fault"
	"interlock/internal/station"
	"interlock/store"
)

// restartWait outlasts a server that ends its calls, waits for hooks and starts again.
const restartWait = 2 * time.Minute

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Save the whole data folder as one file, also while it is served", Args: arguments(1, 1)}
	readPassphrase := hiddenFlag(cmd, "passphrase")
	withoutKeys := cmd.Flags().Bool("without-keys", false, "leave the keys out; the secrets then open only with this data folder's own")
	cmd.MarkFlagsMutuallyExclusive("passphrase-stdin", "without-keys")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := dataFolderOf(cmd)
		if err != nil {
			return err
		}
		var passphrase *string
		keys := "It has no keys: its secrets open only with those in " + dir + "."
		if !*withoutKeys {
			typed, err := readPassphrase(true)
			if err != nil {
				return err
			}
			passphrase, keys = &typed, "The passphrase protects its keys, and so its secrets."
		}
		if err := backup.Save(cmd.Context(), dir, args[0], passphrase); err != nil {
			return err
		}
		return say(cmd, "Saved %s. %s Its journal and settings can be read by whoever has the file.", printable(args[0]), keys)
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Put a backup in the place of the whole data folder", Args: arguments(1, 1)}
	readPassphrase, confirm := hiddenFlag(cmd, "passphrase"), yesFlag(cmd, "restore")
	withoutKeys := cmd.Flags().Bool("without-keys", false, "keep this data folder's keys, even if the backup's secrets do not open with them")
	cmd.MarkFlagsMutuallyExclusive("passphrase-stdin", "without-keys")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		config, err := stationConfig(cmd)
		if err != nil {
			return err
		}
		archive, err := backup.Open(args[0])
		if err != nil {
			return err
		}
		var passphrase *string
		defer func() { err = errors.Join(err, archive.Close()) }()
		switch {
		case *withoutKeys:
		case archive.HasKeys():
			typed, err := readPassphrase(false)
			if err != nil {
				return err
			}
			passphrase = &typed
		case !archive.FitsKeys(config.Data):
			return fault.New(fault.Conflict, "This backup has no keys, and those in %s are not its own. Put its keys there, or add --without-keys and enter every secret again.", config.Data)
		}
		unstage, err := archive.Stage(cmd.Context(), config, passphrase)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, unstage()) }()
		if config.HasData() {
			err := say(cmd, "Everything in %s goes back to %s: settings, journal, spending, Tasks, secrets, hosts, and users with their passwords of then.",
				config.Data, localTime(archive.Time))
			if err = errors.Join(err, confirm()); err != nil {
				return err
			}
		}
		return restoreStaged(cmd, config)
	}
	return cmd
}

func restoreStaged(cmd *cobra.Command, config station.Config) error {
	replace, hadData := replaceStopped, config.HasData()
	if _, err := station.Address(config.Data); err == nil {
		replace = replaceServed
	}
	if err := replace(cmd, config); err != nil {
		return err
	}
	if !hadData {
		return say(cmd, "Restored. Start it with `interlock serve`.")
	}
	return say(cmd, "Restored. What it replaced is in %s*, which you can delete.", filepath.Join(config.Data, store.Replaced))
}

func replaceStopped(cmd *cobra.Command, config station.Config) (err error) {
	claim, err := station.ClaimFolder(cmd.Context(), config.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()
	if err := store.Replace(config.Staging()); err != nil {
		return err
	}
	opened, err := store.Open(context.WithoutCancel(cmd.Context()), config.Data) // it is too late to turn back
	if err != nil {
		return err
	}
	return opened.Close()
}

func replaceServed(cmd *cobra.Command, config station.Config) error {
	if _, err := call(cmd, api.RestoreBackup, api.None{}); err != nil {
		return err
	}
	for deadline := time.Now().Add(restartWait); time.Now().Before(deadline) && cmd.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		if store.Replacing(config.Data) {
			continue
		}
		if _, err := station.Address(config.Data); err == nil {
			return nil
		}
	}
	if cmd.Context().Err() != nil {
		return fault.New(fault.Conflict, "Interrupted too late: the server has the backup, and finishes the restore by itself.")
	}
	return fault.New(fault.Unavailable, "The server has not come back. Start it with `interlock serve`, which finishes the restore or says what stops it.")
}

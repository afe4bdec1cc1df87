package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/station"
	"interlock/internal/vault"
	"interlock/store"
)

// FitsKeys reports whether the data folder dir has the keys that the backup's secrets are sealed with.
func (a *Archive) FitsKeys(dir string) bool {
	id, err := keyID(dir)
	return err == nil && id == a.KeyID
}

// Stage unpacks the backup inside the station's data folder, and proves that it is sound and that this
// version opens it. Without a passphrase the folder's own keys stay. Nothing in use changes.
func (a *Archive) Stage(ctx context.Context, config station.Config, passphrase *string) error {
	if err := store.MakeFolder(config.Data); err != nil {
		return err
	}
	home, dir := config.Data, store.Incoming(config.Staging())
	if err := errors.Join(os.RemoveAll(config.Staging()), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	if err := a.stageKeys(home, dir, passphrase); err != nil {
		return err
	}
	if err := a.unpack(dir); err != nil {
		return err
	}
	if err := a.prove(ctx, dir); err != nil {
		return err
	}
	locks, _ := filepath.Glob(filepath.Join(dir, "*.lock")) // those in the data folder are in use, and must stay
	var failures []error
	for _, lock := range locks {
		failures = append(failures, os.Remove(lock))
	}
	return errors.Join(failures...)
}

// Unstage removes what Stage made, unless it has been put to use.
func Unstage(config station.Config, withKeys bool) (err error) {
	if dir := store.Incoming(config.Staging()); withKeys {
		if _, missing := os.Stat(filepath.Join(dir, vault.SecretKeyFile)); missing == nil {
			err = vault.Discard(dir)
		}
	}
	return errors.Join(err, os.RemoveAll(config.Staging()))
}

func (a *Archive) stageKeys(home, dir string, passphrase *string) error {
	if passphrase != nil {
		keys, err := a.Keys.unlock(*passphrase)
		if err != nil {
			return err
		}
		return vault.Import(dir, keys)
	}
	for _, name := range vault.Files {
		key, err := os.ReadFile(filepath.Join(home, name))
		if err == nil {
			err = writeNew(filepath.Join(dir, name), func(to *os.File) error { _, err := to.Write(key); return err })
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// prove also upgrades the copy, and leaves word of the restore in its journal.
func (a *Archive) prove(ctx context.Context, dir string) (err error) {
	opened, err := store.Open(ctx, dir)
	if err != nil {
		return a.unusable(err)
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	if err := opened.Check(ctx); err != nil {
		return a.unusable(err)
	}
	keys, err := vault.Open(dir)
	if err != nil {
		return err
	}
	events := journal.New(opened, keys)
	_, err = events.Append(ctx, journal.Event{
		Area: journal.AreaSnapshots, Kind: journal.KindChange, Name: "Backup", Actor: account.System.Label(),
		Preview: "Restored from a backup of " + a.Time.Format(time.RFC3339) + ". What happened after that is not in this journal.",
	})
	return errors.Join(err, events.Close())
}

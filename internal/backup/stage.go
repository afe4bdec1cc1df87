package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"interlock/internal/account"
	"interlock/internal/durable"
	"interlock/internal/fault"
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
// No other backup can be staged until unstage, which removes whatever has not been put to use.
func (a *Archive) Stage(ctx context.Context, config station.Config, passphrase *string) (unstage func() error, err error) {
	if err := store.MakeFolder(config.Data); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(config.Data, station.RestoreLock))
	if alone, err := lock.TryLock(); !alone {
		return nil, cmp.Or[error](err, fault.New(fault.Conflict, "Another `interlock restore` is under way in %s. Finish or end that one first.", config.Data))
	}
	dir := store.Incoming(config.Staging())
	if store.Replacing(config.Data) {
		err = fault.New(fault.Conflict, "An earlier restore in %s was interrupted. Run `interlock serve` once, which finishes it.", config.Data)
	} else {
		err = errors.Join(os.RemoveAll(config.Staging()), os.MkdirAll(dir, 0o700))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	unstage = func() (err error) {
		if passphrase != nil { // or else its entries in the OS keyring are the data folder's own
			err = vault.Discard(dir)
		}
		return errors.Join(err, os.RemoveAll(config.Staging()), lock.Close())
	}
	if err = a.fill(ctx, config.Data, dir, passphrase); err == nil {
		// The key to its secrets goes with the present database.
		err = store.Displace(config.Staging(), vault.SecretKeyFile)
	}
	if ctx.Err() != nil {
		err = fault.New(fault.Conflict, "Interrupted. Nothing was changed.")
	}
	if err != nil {
		return nil, errors.Join(err, unstage())
	}
	return unstage, nil
}

func (a *Archive) fill(ctx context.Context, home, dir string, passphrase *string) error {
	if err := a.stageKeys(home, dir, passphrase); err != nil {
		return err
	}
	if err := a.unpack(ctx, dir); err != nil {
		return err
	}
	if err := a.prove(ctx, home, dir); err != nil {
		return err
	}
	locks, _ := fs.Glob(os.DirFS(dir), "*.lock") // those in the data folder are in use, and must stay
	var failures []error
	for _, lock := range locks {
		failures = append(failures, os.Remove(filepath.Join(dir, lock)))
	}
	return errors.Join(failures...)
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
			err = durable.Create(filepath.Join(dir, name), bytes.NewReader(key))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// prove also upgrades the copy, and leaves word of the restore in its journal.
func (a *Archive) prove(ctx context.Context, home, dir string) (err error) {
	opened, err := store.Open(ctx, dir)
	if err != nil {
		return a.unusable(err)
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	if err := opened.Check(ctx); err != nil {
		return a.unusable(err)
	}
	if err := keepRevoked(ctx, opened, home); err != nil {
		return err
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

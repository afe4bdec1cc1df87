package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"interlock/internal/durable"
	"interlock/internal/fault"
	"interlock/internal/vault"
	"interlock/internal/version"
	"interlock/store"
)

// Save writes the data folder dir to a new file at path, while it is served or not. With a
// passphrase the file holds the keys too, encrypted under it.
func Save(ctx context.Context, dir, path string, passphrase *string) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fault.New(fault.Conflict, "Interrupted. No backup was saved.")
		}
	}()
	if _, err := os.Stat(filepath.Join(dir, store.File)); err != nil {
		return fault.New(fault.NotFound, "There is no Interlock data in %s. If it is elsewhere, name it with --data.", dir)
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Conflict, "%s exists already. Name a new file.", path)
	}
	manifest := Manifest{Time: time.Now(), Version: version.String()}
	if manifest.KeyID, err = keyID(dir); err != nil {
		return err
	}
	if passphrase != nil {
		keys, err := vault.Export(dir)
		if err != nil {
			return err
		}
		if manifest.Keys, err = lock(keys, *passphrase); err != nil {
			return err
		}
	}
	// Beside the result, so that it appears whole or not at all, and the station's own disk does not fill.
	work, err := os.MkdirTemp(filepath.Dir(path), ".interlock-backup-")
	if err != nil {
		return fault.New(fault.Unavailable, "Cannot write the backup: %v.", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	database := filepath.Join(work, store.File)
	if err := store.Copy(ctx, dir, database); err != nil {
		return err
	}
	archive, err := os.CreateTemp(work, "archive")
	if err != nil {
		return err
	}
	if err := durable.Close(archive, writeArchive(ctx, archive, manifest, database)); err != nil {
		return err
	}
	return durable.Rename(archive.Name(), path)
}

// keyID tells keys apart without revealing them. It is empty for a folder that has none.
func keyID(dir string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, vault.KeyFile)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	v, err := vault.Open(dir)
	if err != nil {
		return "", err
	}
	return v.Fingerprint([]byte("backup")), nil
}

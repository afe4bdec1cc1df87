package vault

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"interlock/internal/durable"
	"interlock/internal/fault"
)

// KeyFile is the key's name inside the data folder.
const KeyFile = "vault.key"

const keySize = 32

func loadKey(dir string) ([]byte, error) {
	path := filepath.Join(dir, KeyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = createKey(path)
	}
	switch {
	case err != nil:
		return nil, fault.New(fault.Unavailable, "Cannot read Interlock's key: %v.", err)
	case len(key) != keySize:
		return nil, fault.New(fault.Unavailable, "The key %s is damaged. Restore it from a backup; or delete it, and enter the servers' secrets again.", path)
	}
	return key, nil
}

// createKey makes the key appear whole or not at all, and returns the same one
// to processes that start together.
func createKey(path string) ([]byte, error) {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if key, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}

	key := randomKey()
	return key, writePrivate(path, key)
}

// writePrivate replaces a file whole, and returns once it would outlast a power cut.
func writePrivate(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err := durable.Fill(file, bytes.NewReader(data)); err != nil {
		return err
	}
	return durable.Rename(file.Name(), path)
}

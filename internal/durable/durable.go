// Package durable writes files so that they outlast a power cut.
package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Fill writes a file's content, syncs it and closes it. It closes the file after a failure too.
func Fill(file *os.File, content io.Reader) error {
	_, err := io.Copy(file, content)
	return Close(file, err)
}

// Close syncs and closes a file, and returns that with the failure, if any, of writing it.
func Close(file *os.File, written error) error {
	return errors.Join(written, file.Sync(), file.Close())
}

// Create writes a new private file. It fails if there is one.
func Create(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return Fill(file, content)
}

// Rename puts a synced file or folder in its place.
func Rename(staged, target string) error {
	if err := os.Rename(staged, target); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(target))
}

// SyncFolder makes the names in a folder last, wherever the system can and may do that.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err == nil {
		err = Close(folder, nil)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

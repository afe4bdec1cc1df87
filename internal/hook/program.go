package hook

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"interlock/internal/fault"
)

// Providers run a copy of the program in the data folder. The original may be a
// `go run` build that is gone a moment later, or lie where an agent can replace it.

// StableProgram returns the path of the copy.
func (i Installer) StableProgram() string {
	name := filepath.Join(i.Data, "bin", "interlock")
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return name
}

// RefreshProgram brings the copy, if there is one, up to this version: with the
// server stopped it must read the data as this version leaves it.
func (i Installer) RefreshProgram() error {
	if !i.HasProgram() {
		return nil
	}
	return i.KeepProgram()
}

// HasProgram reports whether a copy was ever made.
func (i Installer) HasProgram() bool {
	_, err := os.Stat(filepath.Dir(i.StableProgram()))
	return !errors.Is(err, fs.ErrNotExist)
}

// CheckProgram returns an error unless the copy has this program's bytes.
func (i Installer) CheckProgram() error {
	source, sourceErr := i.source()
	want, wantErr := os.ReadFile(source)
	have, err := os.ReadFile(i.StableProgram())
	if err := cmp.Or(sourceErr, wantErr, err); err != nil {
		return fault.New(fault.Unavailable, "It cannot be read: %v.", err)
	}
	if !bytes.Equal(have, want) {
		return fault.New(fault.Conflict, "%s is another build than this program.", i.StableProgram())
	}
	return nil
}

func (i Installer) source() (string, error) {
	if i.Program != "" {
		return i.Program, nil
	}
	return os.Executable()
}

// KeepProgram makes the copy, or brings it up to this version.
func (i Installer) KeepProgram() error {
	source, err := i.source()
	if err == nil {
		err = copyProgram(source, i.StableProgram())
	}
	if err != nil {
		return fault.New(fault.Unavailable, "Cannot keep a copy of the program for providers to run: %v.", err)
	}
	return nil
}

// copyProgram replaces target in one step, so that a hook finds the old program or the new.
func copyProgram(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if kept, err := os.Stat(target); err == nil && kept.Size() == info.Size() && kept.ModTime().Equal(info.ModTime()) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(target), ".interlock-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }() // unless it has been moved into place
	_, err = io.Copy(staged, from)
	if err := cmp.Or(err, staged.Chmod(0o700), staged.Sync(), staged.Close(), os.Chtimes(staged.Name(), time.Time{}, info.ModTime())); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // which moves a running program, but does not replace it
		_ = os.Rename(target, target+".old")
	}
	return os.Rename(staged.Name(), target)
}

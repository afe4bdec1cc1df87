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

	"interlock/internal/durable"
	"interlock/internal/fault"
)

// Providers run a copy of the program in the data folder. The original may be a
// `go run` build that is gone a moment later, or lie where an agent can replace it.

const (
	stagedPattern  = ".interlock-*"
	replacedSuffix = ".old"
)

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
	same, err := sameBytes(source, i.StableProgram())
	if err := cmp.Or(sourceErr, err); err != nil {
		return fault.New(fault.Unavailable, "It cannot be read: %v.", err)
	}
	if !same {
		return fault.New(fault.Conflict, "%s is another build than this program.", i.StableProgram())
	}
	return nil
}

// sameBytes does not go by size and time: two releases of one commit can agree in both.
func sameBytes(a, b string) (bool, error) {
	first, err := os.Open(a)
	if err != nil {
		return false, err
	}
	defer func() { _ = first.Close() }()
	second, err := os.Open(b)
	if err != nil {
		return false, err
	}
	defer func() { _ = second.Close() }()
	for x, y := make([]byte, 1<<16), make([]byte, 1<<16); ; {
		n, err := first.Read(x)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		m, _ := io.ReadFull(second, y[:max(n, 1)]) // what cannot be read differs
		if same := bytes.Equal(x[:n], y[:m]); !same || n == 0 {
			return same, nil
		}
	}
}

func (i Installer) source() (string, error) {
	if i.Program != "" {
		return i.Program, nil
	}
	return os.Executable()
}

// KeepProgram makes the copy, or brings it up to this version.
func (i Installer) KeepProgram() error {
	if i.CheckProgram() == nil {
		return nil
	}
	source, err := i.source()
	if err == nil {
		err = copyProgram(source, i.StableProgram())
	}
	if err != nil {
		return fault.New(fault.Unavailable, "Cannot keep a copy of the program for providers to run: %v.", err)
	}
	return nil
}

// ProgramFiles returns the copy, and what replacing it may have left behind.
func (i Installer) ProgramFiles() []string {
	program := i.StableProgram()
	files := []string{program, program + replacedSuffix}
	staged, _ := fs.Glob(os.DirFS(filepath.Dir(program)), stagedPattern) // the pattern is well formed
	for _, name := range staged {
		files = append(files, filepath.Join(filepath.Dir(program), name))
	}
	return files
}

// copyProgram replaces target in one step, so that a hook finds the old program or the new.
func copyProgram(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(target), stagedPattern)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }() // unless it has been moved into place
	if err := cmp.Or(staged.Chmod(0o700), durable.Fill(staged, from)); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // which moves a running program, but does not replace it
		_ = os.Rename(target, target+replacedSuffix)
	}
	return durable.Rename(staged.Name(), target)
}

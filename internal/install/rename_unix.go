//go:build linux || darwin

package install

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// renameNew fails if target exists.
func renameNew(staged, target string) error {
	if err := rename(staged, target, onlyNew); !unsupported(err) {
		return err
	}
	return os.Rename(staged, target)
}

func exchange(kept, target string) error {
	if err := rename(kept, target, swap); !unsupported(err) {
		return err
	}
	return exchangeInSteps(kept, target)
}

// unsupported is true of the answer of a file system, such as NFS, that takes no flags.
func unsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

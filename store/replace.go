package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"interlock/internal/durable"
	"interlock/internal/fault"
)

// Names inside the data folder.
const (
	// LockFile is shared by all who have the database open, and held alone to replace it.
	LockFile = "database.lock"
	// Replaced starts the name of a folder with the files that a restore took out of use.
	Replaced = "replaced-"
	// ReplacedPattern matches those names, and none that a person would choose.
	ReplacedPattern = Replaced + "????????-??????.???"

	// replacing holds the incoming files in its folder incoming, and takes in those that make way.
	replacing = "replacing"
	incoming  = "incoming"
	// displaced, beside incoming, has a line for each name that makes way whether or not anything takes its place.
	displaced = "displaced"
)

// SideFiles are those that SQLite keeps beside File.
var SideFiles = []string{File + "-wal", File + "-shm", File + "-journal"}

const (
	replaceWait = time.Minute
	lockRetry   = 20 * time.Millisecond
)

// Incoming returns the folder in which to prepare what will replace files of a data
// folder. staging is an empty folder inside that data folder.
func Incoming(staging string) string { return filepath.Join(staging, incoming) }

// Displace names what must leave the data folder with the replacement, even if nothing is prepared in its place.
func Displace(staging string, names ...string) error {
	return durable.Create(filepath.Join(staging, displaced), strings.NewReader(strings.Join(names, "\n")))
}

// Replace settles that the prepared files take the place of those in the data folder.
// The next Open puts them there, also after a crash.
func Replace(staging string) error {
	if err := errors.Join(durable.SyncFolder(Incoming(staging)), durable.SyncFolder(staging)); err != nil {
		return err
	}
	return durable.Rename(staging, filepath.Join(filepath.Dir(staging), replacing))
}

// Replacing reports whether files wait to be put in place.
func Replacing(dir string) bool { return exists(filepath.Join(dir, replacing)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// share keeps the files in place until the lock is closed.
func share(ctx context.Context, dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, LockFile))
	locked, err := lock.TryRLock()
	if err == nil && (!locked || Replacing(dir)) {
		err = fault.New(fault.Unavailable, "A backup is being restored in %s. If that was interrupted, `interlock serve` finishes it.", dir)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func finishReplacing(ctx context.Context, dir string) error {
	lock := flock.New(filepath.Join(dir, LockFile))
	defer lock.Close()
	for deadline := time.Now().Add(replaceWait); Replacing(dir) && ctx.Err() == nil; time.Sleep(lockRetry) {
		switch alone, err := lock.TryLock(); {
		case err != nil:
			return err
		case alone && Replacing(dir):
			return swap(dir)
		case time.Now().After(deadline):
			return fault.New(fault.Conflict, "A backup waits to be restored in %s, but another Interlock process has the database open. End it, and try again.", dir)
		}
	}
	return ctx.Err()
}

// swap can be run again from any point: a file that is still incoming has not been put in place.
func swap(dir string) error {
	aside := filepath.Join(dir, replacing)
	if err := moveDisplaced(dir); err != nil {
		return err
	}
	files, err := os.ReadDir(Incoming(aside))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		leaving := []string{file.Name()}
		if file.Name() == File {
			leaving = append(leaving, SideFiles...) // the old log must never meet the new file
		}
		if err := moveAside(dir, leaving); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(Incoming(aside), file.Name()), filepath.Join(dir, file.Name())); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(Incoming(aside)); err != nil || os.Remove(aside) == nil { // it is empty if nothing made way
		return err
	}
	return os.Rename(aside, filepath.Join(dir, Replaced+time.Now().UTC().Format("20060102-150405.000")))
}

// moveDisplaced is done with its list before anything comes in, which may have one of those names.
func moveDisplaced(dir string) error {
	list := filepath.Join(dir, replacing, displaced)
	names, err := os.ReadFile(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := cmp.Or(err, moveAside(dir, strings.Fields(string(names)))); err != nil {
		return err
	}
	return cmp.Or(os.Remove(list), durable.SyncFolder(filepath.Dir(list)))
}

func moveAside(dir string, names []string) error {
	for _, name := range names {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(dir, replacing, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

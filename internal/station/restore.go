package station

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

// RestoreLock is the file in the data folder that the one command which stages a backup holds.
const RestoreLock = "restore.lock"

// replaced returns the folders with what restores have taken out of use.
func (c Config) replaced() []string {
	folders, _ := fs.Glob(os.DirFS(c.Data), store.ReplacedPattern) // the pattern is sound
	for i, name := range folders {
		folders[i] = filepath.Join(c.Data, name)
	}
	return folders
}

// Staging returns the folder in which a backup is unpacked and checked.
func (c Config) Staging() string { return filepath.Join(c.Data, "restore-staging") }

// RestoreBackup settles that the staged backup replaces the data, and has the server start again on it.
func (s *Station) RestoreBackup(ctx context.Context, actor account.Actor) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(store.Incoming(s.Staging()), store.File)); err != nil || s.Restart == nil {
		return fault.New(fault.Conflict, "No backup is ready. Restore one with `interlock restore FILE`.")
	}
	// A damaged journal must not stand in the way of its own repair.
	_, _ = s.Journal.Append(ctx, journal.Event{Area: journal.AreaSnapshots, Kind: journal.KindChange, Name: "Backup", Preview: "Replaced by a backup", Actor: actor.Label()})
	if err := store.Replace(s.Staging()); err != nil {
		return err
	}
	s.Restart()
	return nil
}

package store

import (
	"os"
	"path/filepath"
)

// longLog is the size at which reading SQLite's log at each start costs more than folding it in.
const longLog = 128 << 10

// Leave is Close for a process that is about to end, where many such follow one
// another. What was written is synced in SQLite's log. Folding that into the file
// takes three more syncs, so only one process in a dozen does it.
func (s *Store) Leave() error {
	if log, err := os.Stat(filepath.Join(s.Dir, File+"-wal")); err == nil && log.Size() < longLog {
		return nil
	}
	return s.Close()
}

package identity

import (
	"io/fs"
	"os"
	"time"
)

// listed is what a folder held when it had that stamp.
type listed struct {
	stamp   stamp
	entries []fs.DirEntry
}

// List is os.ReadDir, but reads a folder again only when its stamp differs, as it does once anything in it
// is added, removed or renamed. What is not a folder holds nothing. The result is shared: do not change it.
func (h *Hasher) List(dir string) ([]fs.DirEntry, error) {
	now := time.Now()
	at, err := anchor{}.stat(dir)
	if err != nil || !at.mode.IsDir() { // opening a pipe would wait
		return nil, err
	}
	if known, ok := h.folders.get(dir); ok && known.stamp == at {
		return known.entries, nil
	}
	entries, err := os.ReadDir(dir)
	if err == nil && at.settled(now) {
		h.folders.put(dir, listed{at, entries})
	}
	return entries, err
}

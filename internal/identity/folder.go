package identity

import (
	"os"
	"strings"
	"time"
)

// Child is one name in a folder.
type Child struct {
	Name   string
	Folder bool // and not a link to one
}

// listed is what a folder held when it had that stamp.
type listed struct {
	stamp    stamp
	children []Child
}

// List returns what is in a folder, by name. It reads it again only when its stamp differs, as it does once anything
// in it is added, removed or renamed. What is not a folder holds nothing. The result is shared: do not change it.
func (h *Hasher) List(dir string) ([]Child, error) {
	now := time.Now()
	at, err := anchor{}.stat(dir)
	if err != nil || !at.mode.IsDir() { // opening a pipe would wait
		return nil, err
	}
	if known, ok := h.folders.get(dir); ok && known.stamp == at {
		return known.children, nil
	}
	entries, err := os.ReadDir(dir)
	children := make([]Child, len(entries))
	for i, entry := range entries {
		children[i] = Child{strings.Clone(entry.Name()), entry.IsDir()} // the copies lie in order, for those who read thousands
	}
	if err == nil && at.settled(now) {
		h.folders.put(dir, listed{at, children})
	}
	return children, err
}

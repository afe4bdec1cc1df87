package identity

import (
	"os"
	"strings"
	"time"

	"interlock/internal/capability"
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

// worthRemembering is how many names make a folder slow to list.
const worthRemembering = 256

// List returns what is in a folder, by name. What is not a folder holds nothing. Unless fresh is set, a large one is read again
// only when its stamp differs, as it does once anything in it is added, removed or renamed. The result is shared: do not change it.
func (h *Hasher) List(dir string, fresh bool) ([]Child, error) {
	now := time.Now()
	at, err := anchor{}.stat(dir)
	if err != nil || !at.mode.IsDir() { // opening a pipe would wait
		return nil, err
	}
	known, ok := h.folders.get(dir)
	if ok && !fresh && known.stamp == at {
		return known.children, nil
	}
	entries, err := os.ReadDir(dir)
	children := make([]Child, len(entries))
	for i, entry := range entries {
		children[i] = Child{strings.Clone(entry.Name()), entry.IsDir()} // the copies lie in order, for those who read thousands
	}
	if err == nil && at.settled(now) && (ok || len(children) >= worthRemembering) {
		h.folders.put(dir, listed{at, children})
	}
	return children, err
}

// Recall returns the digest of the file at a path if that takes no reading, or else "". It is safe for concurrent use.
type Recall func(path string) (capability.Digest, error)

// Recall is a Recall for any path.
func (h *Hasher) Recall(path string) (capability.Digest, error) { return h.recall(anchor{}, path) }

// RecallIn gives use a quicker Recall, for the paths that start with dir.
func (h *Hasher) RecallIn(dir string, use func(Recall)) {
	in, err := anchorAt(dir)
	if err != nil { // which each path will meet for itself
		use(h.Recall)
		return
	}
	defer in.close()
	use(func(path string) (capability.Digest, error) { return h.recall(in, path) })
}

func (h *Hasher) recall(in anchor, path string) (capability.Digest, error) {
	at, err := in.stat(path)
	if known, ok := h.files.get(path); ok && err == nil && known.stamp == at {
		return known.digest, nil
	}
	return "", err
}

package identity

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"interlock/internal/capability"
)

// walked is a bundle with the stamps of every folder and file that it rests on.
type walked struct {
	bundle  capability.Bundle
	entries []entry
}

type entry struct {
	path  string
	stamp stamp
}

// Bundle identifies everything in a skill's folder, following links. The result
// is shared: do not change it. The error is written for people.
func (h *Hasher) Bundle(dir string) (capability.Bundle, error) {
	dir = filepath.Clean(dir)
	if known, ok := h.bundles.get(dir); ok && known.holds() {
		return known.bundle, nil
	}
	now := time.Now()
	var w walk
	if err := w.visit(dir, nil); err != nil {
		return capability.Bundle{}, err
	}
	files := make([]capability.File, 0, w.files)
	settled := !w.dangling
	for _, e := range w.entries {
		settled = settled && e.stamp.settled(now)
		if !e.stamp.mode.IsRegular() {
			continue
		}
		file, err := h.file(e.path, e.stamp, now)
		if err != nil {
			return capability.Bundle{}, err
		}
		if file.Path, err = filepath.Rel(dir, e.path); err != nil {
			return capability.Bundle{}, err
		}
		file.Path = filepath.ToSlash(file.Path)
		files = append(files, file)
	}
	bundle := capability.NewBundle(files)
	if settled {
		h.bundles.put(dir, &walked{bundle, w.entries})
	}
	return bundle, nil
}

// holds needs to list no folder: adding, removing or renaming a file changes its folder's stamp.
func (w *walked) holds() bool {
	return !slices.ContainsFunc(w.entries, func(e entry) bool {
		at, err := stat(e.path)
		return err != nil || at != e.stamp
	})
}

type walk struct {
	entries  []entry
	files    int
	bytes    int64
	dangling bool // a link leads nowhere, and may come to lead somewhere with no stamp changing
}

func (w *walk) visit(path string, parents []stamp) error {
	at, err := stat(path)
	if len(parents) > 0 && errors.Is(err, fs.ErrNotExist) {
		w.dangling = true
		return nil
	}
	if err != nil {
		return err
	}
	w.entries = append(w.entries, entry{path, at})
	if at.mode.IsRegular() {
		w.files++
		w.bytes += at.size
	}
	switch {
	case len(parents) == 0 && !at.mode.IsDir() && filepath.Ext(path) != ".md": // a skill can be one Markdown file
		return fmt.Errorf("%s is not a folder", path)
	case w.files > capability.MaxBundleFiles || len(w.entries)-w.files > capability.MaxBundleFiles:
		return errors.New("the bundle has more than 10,000 files or folders")
	case w.bytes > capability.MaxBundleBytes:
		return errors.New("the bundle is larger than 256 MiB")
	case at.mode.IsRegular():
		return nil
	case !at.mode.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", path)
	case slices.ContainsFunc(parents, func(p stamp) bool { return p.device == at.device && p.inode == at.inode }):
		return fmt.Errorf("%s is a link to a folder that contains it, which makes a loop", path)
	}
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	parents = append(parents, at)
	for _, child := range children {
		if err := w.visit(path+string(filepath.Separator)+child.Name(), parents); err != nil {
			return err
		}
	}
	return nil
}

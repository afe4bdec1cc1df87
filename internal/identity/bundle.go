package identity

import (
	"errors"
	"fmt"
	"io/fs"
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
	root, err := anchor{}.stat(dir)
	if err != nil {
		return capability.Bundle{}, err
	}
	w := walk{entries: make([]entry, 0, 8)}
	if root.mode.IsDir() {
		if w.in, err = anchorAt(dir); err != nil {
			return capability.Bundle{}, err
		}
		defer w.in.close()
	} else if filepath.Ext(dir) != ".md" { // a skill can be one Markdown file
		return capability.Bundle{}, fmt.Errorf("%s is not a folder", dir)
	}
	if err := w.visit(dir, root, make([]stamp, 0, 4)); err != nil {
		return capability.Bundle{}, err
	}
	files := make([]capability.File, 0, w.files)
	var links []string
	settled := !w.dangling
	for _, e := range w.entries {
		if settled = settled && e.stamp.settled(now); e.stamp.linked {
			links = append(links, e.path)
		}
		if !e.stamp.mode.IsRegular() {
			continue
		}
		file, err := h.file(w.in, e.path, e.stamp, now)
		if err != nil {
			return capability.Bundle{}, err
		}
		if file.Path = "."; e.path != dir {
			file.Path = filepath.ToSlash(e.path[len(dir)+1:])
		}
		files = append(files, file)
	}
	bundle := capability.NewBundle(files)
	if bundle.Links = links; settled {
		h.bundles.put(dir, &walked{bundle, w.entries})
	}
	return bundle, nil
}

// holds needs to list no folder: adding, removing or renaming a file changes its folder's stamp.
func (w *walked) holds() bool {
	return !slices.ContainsFunc(w.entries, func(e entry) bool {
		at, err := anchor{}.stat(e.path)
		return err != nil || at != e.stamp
	})
}

type walk struct {
	in       anchor
	entries  []entry
	files    int
	bytes    int64
	dangling bool // a link leads nowhere, and may come to lead somewhere with no stamp changing
}

func (w *walk) visit(path string, at stamp, parents []stamp) error {
	w.entries = append(w.entries, entry{path, at})
	if at.mode.IsRegular() {
		w.files++
		w.bytes += at.size
	}
	switch {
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
	names, err := w.in.list(path)
	if err != nil {
		return err
	}
	slices.Sort(names)
	parents = append(parents, at)
	for _, name := range names {
		child := path + string(filepath.Separator) + name
		at, err := w.in.stat(child)
		if errors.Is(err, fs.ErrNotExist) {
			w.dangling = true
			continue
		}
		if err == nil {
			err = w.visit(child, at, parents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

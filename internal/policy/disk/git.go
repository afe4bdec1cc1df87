package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"interlock/internal/shell"
)

// maxIndex is the size of an index of about two million files. A larger one counts as tracking everything.
const maxIndex = 256 << 20

// maxLink is past the size of any .git that is a file.
const maxLink = 8 << 10

// placeholders are tracked only to keep a folder that is otherwise output.
var placeholders = []string{".gitkeep", ".keep", ".gitignore"}

// repositories reads git's index itself, since git would run the commands that a repository's settings name.
type repositories struct {
	mu      sync.Mutex
	folders map[string]trackedFolders // by work tree; nil where the index cannot be read
}

// trackedFolders has, in lower case, each folder of a work tree that holds a tracked file.
type trackedFolders map[string]bool

// tracks reports whether the repository around a folder tracks files in it, or may.
func (r *repositories) tracks(dir string) bool {
	if !isDir(dir) {
		return false
	}
	for root := path.Dir(dir); root != path.Dir(root); root = path.Dir(root) {
		if _, err := os.Lstat(root + "/.git"); err == nil {
			folders := r.of(root)
			return folders == nil || folders[strings.ToLower(dir[len(root)+1:])]
		}
	}
	return false
}

func (r *repositories) of(root string) trackedFolders {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, read := r.folders[root]; !read {
		if r.folders == nil {
			r.folders = map[string]trackedFolders{}
		}
		r.folders[root] = readIndexes(gitFolder(root))
	}
	return r.folders[root]
}

// gitFolder follows the file that stands for .git in a linked work tree or a submodule.
func gitFolder(root string) string {
	var link []byte
	if info, err := os.Stat(root + "/.git"); err == nil && info.Mode().IsRegular() && info.Size() < maxLink {
		link, _ = os.ReadFile(root + "/.git") // then its index cannot be read either
	}
	dir, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	switch {
	case !linked:
		return root + "/.git"
	case shell.IsAbs(dir):
		return dir
	}
	return root + "/" + dir
}

// readIndexes takes in the shared parts of a split index too.
func readIndexes(dir string) trackedFolders {
	folders := trackedFolders{}
	shared, _ := fs.Glob(os.DirFS(dir), "sharedindex.*") // the pattern is sound
	for _, name := range append(shared, "index") {
		info, err := os.Stat(dir + "/" + name)
		if errors.Is(err, fs.ErrNotExist) { // nothing was added yet
			continue
		}
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxIndex {
			return nil
		}
		// The index does not say whether its ids are SHA-1 or SHA-256, but only one size fits its entries.
		if index, err := os.ReadFile(dir + "/" + name); err != nil || !folders.addIndex(index, 20) && !folders.addIndex(index, 32) {
			return nil
		}
	}
	return folders
}

// addIndex reads an index of version 2, 3 or 4, as gitformat-index(5) describes it, and reports whether it is whole.
func (t trackedFolders) addIndex(index []byte, idSize int) bool {
	const header, stat, extended, longName, submodule = 12, 40, 0x4000, 0xfff, 0o160000
	if len(index) < header || string(index[:4]) != "DIRC" {
		return false
	}
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	var name []byte
	for rest := index[header:]; count > 0; count-- {
		at := stat + idSize + 2
		if len(rest) < at+4 {
			return false
		}
		mode, flags := binary.BigEndian.Uint32(rest[24:]), binary.BigEndian.Uint16(rest[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		dropped := len(name)
		if version == 4 { // a name is the one before, with another end
			for dropped = int(rest[at] & 0x7f); rest[at] >= 0x80 && at+1 < len(rest) && dropped <= len(name); {
				at++
				dropped = (dropped+1)<<7 | int(rest[at]&0x7f)
			}
			at++
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || dropped > len(name) {
			return false
		}
		name = append(name[:len(name)-dropped], rest[at:at+length]...)
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		if len(name) >= longName || len(name) != int(flags&longName) || at > len(rest) || mode == 0 {
			return false
		}
		if rest = rest[at:]; mode == submodule {
			t.add(string(name) + "/")
		} else {
			t.add(string(name))
		}
	}
	return 2 <= version && version <= 4
}

func (t trackedFolders) add(file string) {
	dir, base := path.Split(strings.ToLower(file))
	for !slices.Contains(placeholders, base) && dir != "" && !t[dir[:len(dir)-1]] {
		t[dir[:len(dir)-1]] = true
		dir, _ = path.Split(dir[:len(dir)-1])
	}
}

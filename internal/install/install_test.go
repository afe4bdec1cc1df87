package install_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/capability"
	"interlock/internal/identity"
	"interlock/internal/install"
)

// order returns that of a bundle whose files each hold their own path and the version.
func order(folder, name, version string, paths ...string) install.Order {
	var files []capability.File
	for _, path := range paths {
		files = append(files, capability.File{Path: path, Size: int64(len(path + version)), Digest: capability.Sum([]byte(path + version))})
	}
	bundle := capability.NewBundle(files)
	return install.Order{Folder: folder, Name: name, Digest: bundle.Digest, Files: bundle.Files,
		Read: func(file capability.File) ([]byte, error) { return []byte(file.Path + version), nil }}
}

func filesBelow(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	return paths
}

func digestAt(path string) capability.Digest {
	bundle, _ := new(identity.Hasher).Bundle(path)
	return bundle.Digest
}

func TestABundleIsWholeInItsFolderOrNowhere(t *testing.T) {
	scratch := t.TempDir()
	word := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "a", "b", "b", "c", "A", "..", ".", "", `..\a`, "\x00"}), 1, 3),
		func(parts []string) string { return strings.Join(parts, "/") })
	rapid.Check(t, func(t *rapid.T) {
		root, _ := os.MkdirTemp(scratch, "")
		name := rapid.OneOf(rapid.Just("notes"), word).Draw(t, "name")
		o := order(filepath.Join(root, "deep", "down", "app", "skills"), name, "", rapid.SliceOfN(word, 1, 3).Draw(t, "paths")...)
		result, err := install.Bundle(o)
		written := filesBelow(root)
		if err != nil && len(written) > 0 || err == nil && (len(written) != len(o.Files) || digestAt(result.Path) != o.Digest || filepath.Dir(result.Path) != o.Folder) {
			t.Fatalf("with the error %v, it wrote %v", err, written)
		}
	})
}

func TestAFailureLeavesTheOldBundle(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "skills")
	old := order(folder, "notes", "1", "SKILL.md", "old/only")
	if _, err := install.Bundle(old); err != nil {
		t.Fatal(err)
	}
	target := filepath.Join(folder, "notes")
	for name, spoil := range map[string]func(*install.Order){
		"no leave":       func(o *install.Order) { o.Replace = nil },
		"another digest": func(o *install.Order) { o.Digest = capability.Sum(nil) },
		"a huge file":    func(o *install.Order) { o.Files[0].Size = 1 << 40 },
		"other bytes":    func(o *install.Order) { o.Read = order(folder, "notes", "3").Read },
		"a cut link": func(o *install.Order) {
			o.Read = func(capability.File) ([]byte, error) { return nil, errors.New("cut") }
		},
	} {
		o := order(folder, "notes", "2", "SKILL.md", "new")
		o.Replace = []capability.Digest{old.Digest}
		spoil(&o)
		if _, err := install.Bundle(o); err == nil || digestAt(target) != old.Digest || len(filesBelow(filepath.Dir(folder))) != 2 {
			t.Fatalf("%s: the error is %v, and the files are %v", name, err, filesBelow(filepath.Dir(folder)))
		}
	}

	o := order(folder, "notes", "2", "SKILL.md", "new")
	read := o.Read
	o.Replace, o.Read = []capability.Digest{old.Digest}, func(file capability.File) ([]byte, error) {
		data, _ := read(file)
		return data, os.WriteFile(filepath.Join(target, "draft"), nil, 0o600)
	}
	if result, err := install.Bundle(o); err == nil || result.Found != digestAt(target) {
		t.Fatalf("what was saved during the transfer was replaced: %+v, %v", result, err)
	}
}

func TestALinkIsReplacedAndNotFollowed(t *testing.T) {
	root := t.TempDir()
	theirs := order(filepath.Join(root, "dotfiles", "skills"), "notes", "1", "SKILL.md")
	o := order(filepath.Join(root, "app", "skills"), "notes", "2", "SKILL.md")
	o.Replace = []capability.Digest{theirs.Digest}
	linked, err := install.Bundle(theirs)
	if err := errors.Join(err, os.MkdirAll(o.Folder, 0o700), os.Symlink(linked.Path, filepath.Join(o.Folder, "notes"))); err != nil {
		t.Fatal(err)
	}
	result, err := install.Bundle(o)
	if err != nil || digestAt(result.Path) != o.Digest || digestAt(linked.Path) != theirs.Digest || digestAt(result.Kept) != theirs.Digest {
		t.Fatalf("the result is %+v, %v", result, err)
	}
}

func TestASingleFileIsASkill(t *testing.T) {
	o := order(filepath.Join(t.TempDir(), "commands"), "notes.md", "", ".")
	if result, err := install.Bundle(o); err != nil || digestAt(result.Path) != o.Digest {
		t.Fatalf("the result is %+v, %v", result, err)
	}
}

// Package install puts a skill's bundle on the disk: whole or not at all, with
// exactly its digest, and never in the place of another without leave.
package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"interlock/internal/capability"
	"interlock/internal/durable"
	"interlock/internal/fault"
	"interlock/internal/identity"
)

// The folders beside the folder of skills, where no provider looks for one.
const (
	stagingFolder  = ".interlock-staging"
	replacedFolder = ".interlock-replaced"
)

// Order is one bundle to install. Nothing in it is trusted.
type Order struct {
	Folder  string // of the provider's skills
	Name    string // of the bundle's own folder in it, or of its only file
	Digest  capability.Digest
	Files   []capability.File
	Read    func(capability.File) ([]byte, error)
	Replace []capability.Digest // what it may take the place of
}

// Result is what became of an order.
type Result struct {
	Path    string
	Found   capability.Digest // of what was there before
	Kept    string            // where that is now, if it was replaced
	Changed bool
}

// Bundle carries out an order. Only one may run at a time.
func Bundle(o Order) (Result, error) {
	if err := Check(o.Name, o.Digest, o.Files); err != nil {
		return Result{}, err
	}
	result := Result{Path: filepath.Join(o.Folder, o.Name)}
	if needed, err := o.look(&result); !needed {
		return result, err
	}
	if err := os.MkdirAll(o.Folder, 0o700); err != nil {
		return result, diskError(err)
	}
	// Beside the real folder, since a rename cannot leave its file system.
	folder, err := filepath.EvalSymlinks(o.Folder)
	if err != nil {
		return result, diskError(err)
	}
	staging := filepath.Join(filepath.Dir(folder), stagingFolder)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return result, diskError(err)
	}
	defer func() { _ = os.RemoveAll(staging) }() // the next order removes what is left
	if err := o.stage(staging); err != nil {
		return result, err
	}
	// Fetching takes time, in which somebody may have saved a file there.
	if needed, err := o.look(&result); !needed {
		return result, err
	}
	staged := filepath.Join(staging, o.Name)
	if result.Found == "" {
		err = renameNew(staged, result.Path)
	} else {
		result.Kept, err = replace(staged, result.Path, filepath.Join(filepath.Dir(folder), replacedFolder))
	}
	if result.Changed = err == nil; result.Changed {
		err = durable.SyncFolder(folder)
	}
	return result, diskError(err)
}

// look reports whether the order is still to be carried out, and may be.
func (o Order) look(result *Result) (bool, error) {
	result.Found = ""
	if _, err := os.Lstat(result.Path); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	present, err := new(identity.Hasher).Bundle(result.Path)
	if err != nil {
		return false, fault.New(fault.Conflict, "%s exists, and cannot be read as a skill: %v. Move it away first.", result.Path, err)
	}
	if result.Found = present.Digest; result.Found != o.Digest && !slices.Contains(o.Replace, result.Found) {
		return false, fault.New(fault.Conflict, "%s holds a different bundle, %s. Send it again and choose to replace that one.", result.Path, result.Found.Short())
	}
	return result.Found != o.Digest, nil
}

// stage writes the bundle into an empty folder, and reads it back.
func (o Order) stage(staging string) error {
	root, err := os.OpenRoot(staging)
	if err != nil {
		return diskError(err)
	}
	defer func() { _ = root.Close() }() // it holds nothing unwritten
	folders := map[string]bool{}
	for _, file := range o.Files {
		data, err := o.Read(file)
		if err != nil {
			return err
		}
		if int64(len(data)) != file.Size || capability.Sum(data) != file.Digest {
			return fault.New(fault.Invalid, "The bytes that arrived for %s are not those of its digest.", file.Path)
		}
		name := path.Join(o.Name, file.Path)
		if err := write(root, filepath.FromSlash(name), data, file.Executable); errors.Is(err, fs.ErrExist) {
			return fault.New(fault.Invalid, "This file system takes %s and another of the bundle's names for the same.", file.Path)
		} else if err != nil {
			return diskError(err)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for dir := range folders {
		if err := durable.SyncFolder(filepath.Join(staging, dir)); err != nil {
			return diskError(err)
		}
	}
	if staged, err := new(identity.Hasher).Bundle(filepath.Join(staging, o.Name)); err != nil || staged.Digest != o.Digest {
		return fault.New(fault.Invalid, "This file system cannot hold the bundle as it was approved: it changes the names of files, or their executable bits.")
	}
	return nil
}

func write(root *os.Root, name string, data []byte, executable bool) error {
	mode := os.FileMode(0o600)
	if executable {
		mode = 0o700
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return durable.Fill(file, bytes.NewReader(data))
}

// replace puts staged in the place of target, and returns where that is kept. The
// exchange happens in the keeping folder, so that no crash leaves it among the staged.
func replace(staged, target, keeping string) (string, error) {
	if err := os.MkdirAll(keeping, 0o700); err != nil {
		return "", err
	}
	own, err := os.MkdirTemp(keeping, "")
	if err != nil {
		return "", err
	}
	kept := filepath.Join(own, filepath.Base(target))
	if err := os.Rename(staged, kept); err != nil {
		return "", err
	}
	return kept, exchange(kept, target)
}

// exchangeInSteps serves where the system cannot exchange two names at once. For a
// moment target is missing, but it is never part one bundle and part the other.
func exchangeInSteps(kept, target string) error {
	fresh := kept + ".new"
	if err := os.Rename(kept, fresh); err != nil {
		return err
	}
	if err := os.Rename(target, kept); err != nil {
		return err
	}
	if err := os.Rename(fresh, target); err != nil {
		return errors.Join(err, os.Rename(kept, target))
	}
	return nil
}

// Check refuses a name, or a list of files, that is not the digest's or that would reach outside its own folder.
func Check(name string, digest capability.Digest, files []capability.File) error {
	if name == "" || name[0] == '.' || strings.Contains(name, "/") || !isLocal(name) {
		return fault.New(fault.Invalid, "%q cannot be the name of a skill's folder.", name)
	}
	for _, file := range files {
		if only := file.Path == "." && len(files) == 1; !only && !isLocal(file.Path) {
			return fault.New(fault.Invalid, "The bundle has a file named %q, which would not stay inside its folder on every system.", file.Path)
		}
	}
	return capability.CheckBundle(digest, files)
}

func isLocal(name string) bool {
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

func diskError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Unavailable, "The bundle could not be written: %v.", err)
}

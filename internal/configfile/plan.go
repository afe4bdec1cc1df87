package configfile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"interlock/internal/durable"
	"interlock/internal/fault"
)

// Content is a file's bytes, or its absence.
type Content struct {
	Exists bool   `json:"exists"`
	Bytes  []byte `json:"bytes"`
}

// ReadContent returns what is at path now. Its error is an *Error.
func ReadContent(path string) (Content, error) {
	raw, err := ReadBytes(path)
	if Absent(err) {
		return Content{}, nil
	}
	return Content{Exists: err == nil, Bytes: raw}, err
}

// Equal reports whether both are absent or hold the same bytes.
func (c Content) Equal(other Content) bool {
	return c.Exists == other.Exists && bytes.Equal(c.Bytes, other.Bytes)
}

// Plan is a change of one file. It holds the file's secrets: show only its Diff.
type Plan struct {
	Path   string  `json:"path"`
	Before Content `json:"before"`
	After  Content `json:"after"`

	shown map[string]bool
}

// Empty reports whether the plan changes nothing.
func (p Plan) Empty() bool { return p.Before.Equal(p.After) }

// Inverse returns the plan that undoes p.
func (p Plan) Inverse() Plan {
	p.Before, p.After = p.After, p.Before
	return p
}

// Apply replaces the file in one step, keeping its mode, its owner and any
// symbolic link to it. It is refused if the file no longer holds Before. A new
// file is private to its owner.
func (p Plan) Apply() error {
	if p.Empty() {
		return nil
	}
	err := p.replace(linkTarget(p.Path))
	if _, public := errors.AsType[*fault.Error](err); err != nil && !public {
		return &Error{Path: p.Path, Message: "cannot be written: " + cause(err)}
	}
	return err
}

// ApplyAll applies the plans in order. If one fails, it undoes those before it.
func ApplyAll(plans ...Plan) error {
	if len(plans) == 0 {
		return nil
	}
	if err := plans[0].Apply(); err != nil {
		return err
	}
	if err := ApplyAll(plans[1:]...); err != nil {
		return errors.Join(err, plans[0].Inverse().Apply())
	}
	return nil
}

func (p Plan) replace(target string) error {
	commit := func() error { return os.Remove(target) }
	if p.After.Exists {
		staged, err := stage(target, p.After.Bytes)
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(staged) }() // after the rename there is nothing to remove
		commit = func() error { return os.Rename(staged, target) }
	}
	// The comparison comes after the slow write, to leave another writer the least room.
	now, err := ReadContent(p.Path)
	if err != nil {
		return err
	}
	if !now.Equal(p.Before) {
		return fault.New(fault.Conflict, "%s changed after it was read, so it was left as it is. Try again.", p.Path)
	}
	if err := commit(); err != nil {
		return err
	}
	_ = durable.SyncFolder(filepath.Dir(target)) // the file has changed, and an error would say that it has not
	return nil
}

// stage writes content to a synced file beside target, with target's mode and owner.
func stage(target string, content []byte) (string, error) {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".interlock-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if info, statErr := os.Stat(target); statErr == nil {
		err = cmp.Or(err, keepOwner(file, info), file.Chmod(info.Mode()&fs.ModePerm))
	}
	if err := durable.Close(file, err); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// linkTarget follows symbolic links, also to a file that does not exist yet.
func linkTarget(path string) string {
	const maxLinks = 40
	for range maxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}

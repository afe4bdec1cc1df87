//go:build unix

package identity

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// anchor is an open folder, which spares the system looking up the start of each
// path inside it. The zero anchor takes any path.
type anchor struct {
	folder descriptor
	path   string
}

func anchorAt(path string) (anchor, error) {
	folder, err := anchor{}.open(path)
	return anchor{folder, path}, err
}

func (a anchor) close() { _ = a.folder.Close() } // it was only read

func (a anchor) relative(path string) (folder int, rest string) {
	if a.path == "" {
		return unix.AT_FDCWD, path
	}
	return int(a.folder), path[len(a.path)+1:]
}

// stat follows links.
func (a anchor) stat(path string) (stamp, error) {
	var info unix.Stat_t
	folder, rest := a.relative(path)
	err := uninterrupted(func() error { return unix.Fstatat(folder, rest, &info, unix.AT_SYMLINK_NOFOLLOW) })
	linked := err == nil && info.Mode&unix.S_IFMT == unix.S_IFLNK
	if linked {
		err = uninterrupted(func() error { return unix.Fstatat(folder, rest, &info, 0) })
	}
	if err != nil {
		return stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	mode := fs.FileMode(info.Mode & 0o777)
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{uint64(info.Dev), info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano(), mode, linked}, nil //nolint:unconvert // Dev's type differs between systems
}

// descriptor reads a file without os.File, whose set-up costs more system
// calls than reading a small file does.
type descriptor int

// open does not wait if the file has meanwhile become a named pipe.
func (a anchor) open(path string) (descriptor, error) {
	var fd int
	folder, rest := a.relative(path)
	err := uninterrupted(func() (err error) {
		fd, err = unix.Openat(folder, rest, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		return err
	})
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor(fd), nil
}

// list returns the names in a folder, in any order. It can list the anchor's own once.
func (a anchor) list(path string) (names []string, err error) {
	folder := a.folder
	if path != a.path {
		if folder, err = a.open(path); err != nil {
			return nil, err
		}
		defer func() { _ = folder.Close() }() // it was only read
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		var n int
		err := uninterrupted(func() (err error) {
			n, err = unix.ReadDirent(int(folder), buffer[:])
			return err
		})
		if err != nil {
			return nil, &fs.PathError{Op: "list", Path: path, Err: err}
		}
		if n == 0 {
			return names, nil
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (d descriptor) Read(buffer []byte) (n int, err error) {
	err = uninterrupted(func() (err error) {
		n, err = unix.Read(int(d), buffer)
		return err
	})
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

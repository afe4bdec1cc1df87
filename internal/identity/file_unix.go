//go:build unix

package identity

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

func stat(path string) (stamp, error) {
	var info unix.Stat_t
	if err := uninterrupted(func() error { return unix.Stat(path, &info) }); err != nil {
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
	return stamp{uint64(info.Dev), info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano(), mode}, nil //nolint:unconvert // Dev's type differs between systems
}

// descriptor reads a file without os.File, whose set-up costs more system
// calls than reading a small file does.
type descriptor int

// open does not wait if the file has meanwhile become a named pipe.
func open(path string) (descriptor, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		return err
	})
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor(fd), nil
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

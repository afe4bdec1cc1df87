package identity

import (
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// anchor holds nothing open here: every path is looked up whole.
type anchor struct{}

func anchorAt(string) (anchor, error) { return anchor{}, nil }

func (anchor) close() {}

// stat opens the file, since only a handle tells its change time and its index.
func (anchor) stat(path string) (stamp, error) {
	file, err := os.Open(path)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	var (
		handle = windows.Handle(file.Fd())
		info   windows.ByHandleFileInformation
		times  struct {
			Created, Accessed, Written, Changed windows.Filetime
			Attributes, _                       uint32
		}
	)
	err = windows.GetFileInformationByHandle(handle, &info)
	if err == nil {
		err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&times)), uint32(unsafe.Sizeof(times)))
	}
	if err != nil {
		return stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	var mode fs.FileMode
	if info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		mode = fs.ModeDir
	}
	written := times.Written.Nanoseconds()
	return stamp{
		device: uint64(info.VolumeSerialNumber), inode: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		modified: written, changed: max(written, times.Changed.Nanoseconds()), mode: mode,
	}, nil
}

func (anchor) open(path string) (*os.File, error) { return os.Open(path) }

func (anchor) list(path string) ([]string, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(-1)
}

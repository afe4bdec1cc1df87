// Package configfile reads other programs' JSON and TOML settings, and edits
// them while keeping every byte that the edit does not concern. These files hold
// secrets, so no message or preview from this package repeats a value.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"interlock/internal/fault"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 64 << 20

// Error is a fault in a file, with its place. It may be shown as it is.
type Error struct {
	Path    string
	Line    int // 0 when it concerns the whole file
	Message string
}

// Detail returns the message with its line, without the path.
func (e *Error) Detail() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func (e *Error) Error() string { return e.Path + ": " + e.Detail() }

// Unwrap marks the error as written for people.
func (e *Error) Unwrap() error { return fault.New(fault.Invalid, "%s", e.Error()) }

// Unreadable describes a failure of the file system at path.
func Unreadable(path string, err error) *Error {
	return &Error{Path: path, Message: "cannot be read: " + cause(err)}
}

func cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}

// Absent reports whether err says that there is nothing at a path.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Text returns a file's bytes as UTF-8 without a byte order mark.
func Text(raw []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // these transformers replace bad input and never fail
	return text
}

// ReadBytes returns the bytes of a regular file of at most MaxSize. Its error is
// either Absent or an *Error. A pipe or a device is refused without waiting.
func ReadBytes(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case Absent(err):
		return nil, err
	case err != nil:
		return nil, Unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, &Error{Path: path, Message: "is not a regular file"}
	case info.Size() > MaxSize:
		return nil, tooLarge(path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	raw := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := raw.ReadFrom(io.LimitReader(file, MaxSize+1)); err != nil {
		return nil, Unreadable(path, err)
	}
	if raw.Len() > MaxSize {
		return nil, tooLarge(path)
	}
	return raw.Bytes(), nil
}

func tooLarge(path string) error {
	return &Error{Path: path, Message: fmt.Sprintf("is larger than the limit of %d MiB", MaxSize>>20)}
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

package courier

import (
	"os"
	"runtime"
)

const (
	socketName = string(os.PathSeparator) + "hook.sock"
	// maxAddress is the length of the longest socket path that every system accepts.
	maxAddress = 103
)

// Socket returns the path of the socket in a data folder.
func Socket(data string) string { return data + socketName }

// Reach calls open with an address of the socket in a data folder. Where the
// path is too long for an address, that leads through a link which lasts only for the call.
func Reach[T any](data string, open func(address string) (T, error)) (opened T, err error) {
	if len(Socket(data)) <= maxAddress {
		return open(Socket(data))
	}
	parent := "/tmp" // $TMPDIR can be as long as the data folder's path
	if runtime.GOOS == "windows" {
		parent = ""
	}
	short, err := os.MkdirTemp(parent, "interlock")
	if err != nil {
		return opened, err
	}
	defer os.RemoveAll(short) //nolint:errcheck // at worst a link is left among the temporary files
	link := short + string(os.PathSeparator) + "data"
	if err := os.Symlink(data, link); err != nil {
		return opened, err
	}
	return open(Socket(link))
}

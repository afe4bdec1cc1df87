//go:build unix

package courier

import (
	"io"
	"os"
	"syscall"
)

// dial connects without package net, whose imports would put this package last.
func dial(address string) (io.ReadWriteCloser, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	conn := os.NewFile(uintptr(fd), address)
	limit := syscall.NsecToTimeval(patience.Nanoseconds())
	for _, option := range [...]int{syscall.SO_RCVTIMEO, syscall.SO_SNDTIMEO} {
		if err == nil {
			err = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, option, &limit)
		}
	}
	for again := err == nil; again; again = err == syscall.EINTR {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: address})
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

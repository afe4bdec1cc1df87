package install

import "golang.org/x/sys/unix"

const onlyNew, swap = unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE

func rename(from, to string, flags uint) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags)
}

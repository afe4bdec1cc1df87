package install

import "golang.org/x/sys/unix"

const onlyNew, swap = unix.RENAME_EXCL, unix.RENAME_SWAP

func rename(from, to string, flags uint32) error { return unix.RenamexNp(from, to, flags) }

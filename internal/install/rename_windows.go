package install

import "golang.org/x/sys/windows"

// renameNew fails if target exists.
func renameNew(staged, target string) error {
	from, err := windows.UTF16PtrFromString(staged)
	if err != nil {
		return err
	}
	to, err := windows.UTF16PtrFromString(target)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(from, to, windows.MOVEFILE_WRITE_THROUGH)
}

func exchange(kept, target string) error { return exchangeInSteps(kept, target) }

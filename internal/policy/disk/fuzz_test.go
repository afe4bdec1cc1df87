package disk

import (
	"strings"
	"testing"
)

func FuzzIndex(f *testing.F) {
	entry := strings.Repeat("\x01", 60) + "\x00\x05"
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + entry + "bin/a\x00\x00\x00\x00\x00"))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + entry + "\x00bin/a\x00" + entry + "\x80\x01b\x00"))
	f.Fuzz(func(t *testing.T, index []byte) {
		folders := trackedFolders{}
		folders.addIndex(index, 20)
		for dir := range folders {
			if end := strings.LastIndexByte(dir, '/'); end >= 0 && !folders[dir[:end]] {
				t.Errorf("%q is tracked, but not the folder above it", dir)
			}
		}
	})
}

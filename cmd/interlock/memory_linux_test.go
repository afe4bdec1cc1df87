package main

import (
	"os"
	"reflect"
	"slices"
	"testing"
)

func TestOnlyPagesThatTheFileStillHasAreReleased(t *testing.T) {
	const table = `1000-2000 r-xp 00000000 fe:00 7   /opt/my tools/interlock (deleted)
Anonymous:             0 kB
Swap:                  0 kB
VmFlags: rd ex mr mw me
2000-3000 r--p 00001000 fe:00 7   /opt/my tools/interlock (deleted)
Anonymous:             0 kB
Swap:                  0 kB
3000-4000 r--p 00002000 fe:00 7   /opt/my tools/interlock (deleted)
Anonymous:            40 kB
Swap:                  0 kB
4000-5000 rw-p 00003000 fe:00 7   /opt/my tools/interlock (deleted)
Anonymous:             0 kB
Swap:                  0 kB
5000-6000 r--s 00000000 fe:00 8   /data/other
Anonymous:             0 kB
Swap:                  0 kB
6000-7000 r--p 00000000 00:00 0
Anonymous:             0 kB
Swap:                  0 kB
7000-8000 r--p 00004000 fe:00 7   /opt/my tools/interlock (deleted)
Anonymous:             0 kB
Swap:                 40 kB
`
	for address, want := range map[uintptr][]uintptr{0x1800: {0x1000, 0x2000}, 0x6800: nil} {
		var got []uintptr
		for _, m := range cleanMappings(table, address) {
			got = append(got, m.start)
		}
		if !slices.Equal(got, want) {
			t.Errorf("around %x: got %x, want %x", address, got, want)
		}
	}
}

func TestThisSystemsMappingsAreUnderstood(t *testing.T) {
	table, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	if len(cleanMappings(string(table), reflect.ValueOf(releaseProgram).Pointer())) == 0 {
		t.Errorf("the program is not in:\n%s", table)
	}
	releaseProgram()
}

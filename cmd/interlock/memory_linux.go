package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram lets go of the pages of the program's own file. Start-up touches code and tables all over it, and
// the system maps their neighbours too. They stay in its cache while there is room, and come back as they are used.
func releaseProgram() {
	table, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return // there is only less to give back
	}
	for _, m := range cleanMappings(string(table), reflect.ValueOf(releaseProgram).Pointer()) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // likewise
	}
}

// mapping is one entry of smaps.
type mapping struct {
	start, end     uintptr
	access, device string
	inode          uint64
	// cleanIn counts in how many of memory and swap no page differs from the file's, as one that was relocated or has a breakpoint does.
	cleanIn int
}

// cleanMappings returns the read-only mappings of the file that holds an address, which lose nothing by being read again.
func cleanMappings(table string, address uintptr) []mapping {
	var all []mapping
	var program mapping
	for line := range strings.Lines(table) {
		if field, size, _ := strings.Cut(line, " "); strings.HasSuffix(field, ":") {
			if (field == "Anonymous:" || field == "Swap:") && len(all) > 0 && strings.TrimSpace(size) == "0 kB" {
				all[len(all)-1].cleanIn++
			}
			continue
		}
		var m mapping
		var offset uint64
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.start, &m.end, &m.access, &offset, &m.device, &m.inode); err != nil {
			return nil
		}
		if all = append(all, m); m.start <= address && address < m.end {
			program = m
		}
	}
	return slices.DeleteFunc(all, func(m mapping) bool {
		return m.cleanIn < 2 || strings.Contains(m.access, "w") || m.inode == 0 || m.inode != program.inode || m.device != program.device
	})
}

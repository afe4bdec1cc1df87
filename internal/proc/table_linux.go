package proc

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// The fields of /proc/PID/stat, counted from the one after the program's name.
const (
	statState    = 0
	statParent   = 1
	statGroup    = 2
	statCPU      = 11 // four fields: user and system, own and of reaped children
	statResident = 21

	clockTick = 10 * time.Millisecond
)

type stat []string

// readStat returns nil for a process that has ended.
func readStat(pid int) stat {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= statResident || fields[statState] == "Z" {
		return nil
	}
	return fields
}

func (s stat) number(field int) int {
	n, _ := strconv.Atoi(s[field])
	return n
}

func processTable() []entry {
	folders, _ := os.ReadDir("/proc") // without it, the process group still ends
	var table []entry
	for _, folder := range folders {
		if pid, err := strconv.Atoi(folder.Name()); err == nil {
			if s := readStat(pid); s != nil {
				table = append(table, entry{pid, s.number(statParent), s.number(statGroup)})
			}
		}
	}
	return table
}

func hasVariable(pid int, variable string) bool {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(env, []byte(variable))
}

func measure(pid int) Usage {
	s := readStat(pid)
	if s == nil {
		return Usage{}
	}
	usage := Usage{Memory: uint64(s.number(statResident) * os.Getpagesize())}
	for i := range 4 {
		usage.CPU += time.Duration(s.number(statCPU+i)) * clockTick
	}
	return usage
}

// ownProgram prefers the link that still works once the file is replaced or deleted.
func ownProgram() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil {
		return link, nil
	}
	return exec.LookPath(os.Args[0])
}

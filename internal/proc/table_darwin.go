package proc

import (
	"bytes"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const stateZombie = 5

func processTable() []entry {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // without it, the process group still ends
	var table []entry
	for _, p := range processes {
		if p.Proc.P_stat != stateZombie {
			table = append(table, entry{int(p.Proc.P_pid), int(p.Eproc.Ppid), int(p.Eproc.Pgid)})
		}
	}
	return table
}

func hasVariable(pid int, variable string) bool {
	argumentsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argumentsAndEnv, []byte(variable))
}

func measure(pid int) Usage {
	var usage Usage
	p := process.Process{Pid: int32(pid)}
	if times, err := p.Times(); err == nil {
		usage.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if memory, err := p.MemoryInfo(); err == nil {
		usage.Memory = memory.RSS
	}
	return usage
}

func ownProgram() (string, error) { return os.Executable() }

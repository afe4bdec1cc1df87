package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

type usage struct {
	cpu  time.Duration
	busy bool // a thread runs, or waits for a core or the disk
}

// usage reads what the server's threads have used. One that ends meanwhile counts for nothing.
func (b *bench) usage() (u usage) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", b.server.Process.Pid))
	for _, thread := range threads {
		var ran int64
		schedule, _ := os.ReadFile(thread + "/schedstat")
		_, _ = fmt.Sscan(string(schedule), &ran)
		state, _ := os.ReadFile(thread + "/stat")
		u.cpu, u.busy = u.cpu+time.Duration(ran), u.busy || !bytes.Contains(state, []byte(") S "))
	}
	return u
}

// settle waits until the server has nothing to do, and returns the CPU time that it has used.
func (b *bench) settle() time.Duration {
	for began, idle := time.Now(), 0; ; time.Sleep(500 * time.Microsecond) {
		u := b.usage()
		if idle++; u.busy {
			idle = 0
		}
		if idle == 2 || time.Since(began) > time.Minute {
			return u.cpu
		}
	}
}

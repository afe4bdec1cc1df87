//go:build unix

package proc

import (
	"crypto/rand"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// markVariable is inherited by every descendant, and so finds one that has left
// both its parent and its process group.
const markVariable = "INTERLOCK_TREE"

// group finds the processes of one tree.
type group struct {
	leader int
	mark   string
}

// entry is one line of the system's process table.
type entry struct{ pid, parent, group int }

// OwnGroup returns the id of this process's group.
func OwnGroup() int { return syscall.Getpgrp() }

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{mark: markVariable + "=" + rand.Text()}
	cmd.Env = append(cmd.Env, g.mark)
	// A session of its own also keeps the program from prompting at Interlock's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := theWarden.watch(*g); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		theWarden.forget(*g)
		return nil, err
	}
	g.leader = cmd.Process.Pid
	if err := theWarden.watch(*g); err != nil {
		g.close()
		_ = cmd.Wait() // it was just killed
		return nil, err
	}
	return g, nil
}

// members returns the processes in the group or with the mark, and their descendants.
func (g *group) members() []int {
	var found []int
	children := map[int][]int{}
	for _, p := range processTable() {
		if g.leader > 0 && p.group == g.leader || hasVariable(p.pid, g.mark) {
			found = append(found, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// signal reports whether it found anybody. A process that has just ended needs no signal.
func (g *group) signal(signal syscall.Signal) bool {
	members := g.members()
	if g.leader > 0 {
		_ = syscall.Kill(-g.leader, signal)
	}
	for _, pid := range members {
		if group, err := syscall.Getpgid(pid); err == nil && group != g.leader {
			_ = syscall.Kill(pid, signal)
		}
	}
	return len(members) > 0
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

// kill looks again, since a process can fork between being listed and being killed.
func (g *group) kill() {
	for range 10 {
		if !g.signal(syscall.SIGKILL) {
			return
		}
	}
}

func (g *group) close() {
	g.kill()
	theWarden.forget(*g)
}

func (g *group) usage() Usage {
	var total Usage
	for _, pid := range g.members() {
		usage := measure(pid)
		total.CPU += usage.CPU
		total.Memory += usage.Memory
	}
	return total
}

func peakMemory(state *os.ProcessState) uint64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	switch {
	case !ok:
		return 0
	case runtime.GOOS == "darwin":
		return uint64(usage.Maxrss)
	}
	return uint64(usage.Maxrss) << 10
}

// Package proc starts a program, measures it, and ends it together with
// everything that it started, even when Interlock itself is killed.
package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// Command says what to start.
type Command struct {
	Program string // a path, or a name to look for in Env's PATH
	Args    []string
	Dir     string   // empty for Interlock's own folder
	Env     []string // the whole environment, as KEY=value; of two entries the later counts

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Usage is what a tree has consumed.
type Usage struct {
	CPU    time.Duration
	Memory uint64 // resident bytes
}

// Exit says how the program ended.
type Exit struct {
	Code   int    // -1 when a signal ended it
	Status string // for people: "exit status 1", "signal: killed"
	Usage  Usage  // of the program and the children that it waited for; Memory is the peak, 0 if unknown
}

// Tree is a running program with its descendants. They end when it does.
type Tree struct {
	cmd   *exec.Cmd
	group *group
	done  chan struct{}
	exit  Exit
}

// outputDelay bounds the wait for output that a descendant holds open after the program has ended.
const outputDelay = time.Second

// Start starts the command. Its errors may be shown to people.
func Start(command Command) (*Tree, error) {
	if err := forbidden(); err != nil {
		return nil, err
	}
	if command.Dir != "" {
		if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the folder %s does not exist", command.Dir)
		}
	}
	env := withoutToken(command.Env)
	path, err := LookPath(command.Program, command.Dir, env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{path}, command.Args...), Dir: command.Dir, Env: env,
		Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr, WaitDelay: outputDelay,
	}
	group, err := startGroup(cmd)
	if err != nil {
		if failure, ok := errors.AsType[*os.PathError](err); ok {
			err = failure.Err
		}
		return nil, fmt.Errorf("%s could not be started: %w", command.Program, err)
	}
	t := &Tree{cmd: cmd, group: group, done: make(chan struct{})}
	go t.reap()
	if err := track(t); err != nil {
		t.Stop(0)
		return nil, err
	}
	return t, nil
}

func (t *Tree) reap() {
	defer close(t.done)
	err := t.cmd.Wait()
	t.group.close()
	state := t.cmd.ProcessState
	if state == nil {
		t.exit = Exit{Code: -1, Status: err.Error()}
		return
	}
	t.exit = Exit{state.ExitCode(), state.String(), Usage{state.UserTime() + state.SystemTime(), peakMemory(state)}}
}

// PID returns the program's process id.
func (t *Tree) PID() int { return t.cmd.Process.Pid }

// Done is closed once the whole tree has been ended and its output copied.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits until Done is closed.
func (t *Tree) Wait() Exit {
	<-t.done
	return t.exit
}

// Stop asks the tree to end, and kills what is left after grace.
func (t *Tree) Stop(grace time.Duration) Exit {
	select {
	case <-t.done:
		return t.exit
	default:
	}
	t.group.terminate()
	select {
	case <-t.done:
	case <-time.After(grace):
		t.group.kill()
	}
	return t.Wait()
}

// Usage measures the tree as it is now, or as it ended.
func (t *Tree) Usage() Usage {
	select {
	case <-t.done:
		return t.exit.Usage
	default:
		return t.group.usage()
	}
}

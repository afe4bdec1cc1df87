//go:build unix

package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// The warden is a second copy of the running program that is told of every
// tree. Its input ends when its parent does, however that happens, and it then
// ends the trees. It takes over during initialisation, so that any program
// which links this package, a test binary too, can be one.
const (
	wardenName  = "interlock-warden"
	wardenGrace = 500 * time.Millisecond
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == wardenName {
		signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
		keepWatch(os.Stdin)
		os.Exit(0)
	}
}

// keepWatch reads lines of a mark and its leader: 0 while it is starting, -1 once it is gone.
func keepWatch(orders io.Reader) {
	groups := map[string]*group{}
	for lines := bufio.NewScanner(orders); lines.Scan(); {
		var g group
		if _, err := fmt.Sscan(lines.Text(), &g.mark, &g.leader); err != nil || g.leader < 0 {
			delete(groups, g.mark)
		} else {
			groups[g.mark] = &g
		}
	}
	var ending sync.WaitGroup
	for _, g := range groups {
		ending.Go(func() {
			g.terminate()
			time.Sleep(wardenGrace)
			g.kill()
		})
	}
	ending.Wait()
}

// warden is the parent's side. The process runs only while there is a tree.
type warden struct {
	mu      sync.Mutex
	orders  io.WriteCloser
	leaders map[string]int
}

var theWarden warden

func (w *warden) watch(g group) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leaders == nil {
		w.leaders = map[string]int{}
	}
	w.leaders[g.mark] = g.leader
	if w.orders != nil && w.tell(g.mark, g.leader) == nil {
		return nil
	}
	if err := w.start(); err != nil {
		delete(w.leaders, g.mark)
		return fmt.Errorf("the process that prevents orphans did not start: %v", err) //nolint:errorlint // not a fault of the program asked for
	}
	return nil
}

func (w *warden) forget(g group) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.leaders, g.mark)
	if w.orders == nil {
		return
	}
	_ = w.tell(g.mark, -1) // a warden that is gone remembers nothing
	if len(w.leaders) == 0 {
		_ = w.orders.Close()
		w.orders = nil
	}
}

func (w *warden) tell(mark string, leader int) error {
	_, err := fmt.Fprintln(w.orders, mark, leader)
	return err
}

func (w *warden) start() error {
	path, err := ownProgram()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path: path, Args: []string{wardenName}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // the next order notices an early end
	w.orders = orders
	for mark, leader := range w.leaders {
		if err := w.tell(mark, leader); err != nil {
			return err
		}
	}
	return nil
}

package upstream

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"interlock/internal/proc"
	"interlock/internal/routine"
	"interlock/internal/wire"
)

const (
	// A server gets exitGrace to end at the end of its input, and killGrace after it was asked to.
	exitGrace = 300 * time.Millisecond
	killGrace = 2 * time.Second

	keptBuffer = 1 << 20
)

// stdio is a local server, spoken to in lines.
type stdio struct {
	conn     *conn
	toServer *os.File
	wake     chan struct{}

	mu     sync.Mutex
	outbox []byte
}

func openStdio(c *conn) error {
	config := c.server.spec.Config
	env := proc.MinimalEnv()
	for name, value := range config.Env {
		env = append(env, name+"="+value)
	}
	stdin, toServer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = stdin.Close() }()
	fromServer, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, toServer.Close())
	}
	defer func() { _ = stdout.Close() }()
	c.tree, err = proc.Start(proc.Command{
		Program: config.Command, Args: config.Args, Dir: config.Dir, Env: env,
		Stdin: stdin, Stdout: stdout, Stderr: c.server.output,
	})
	if err != nil {
		_, _ = toServer.Close(), fromServer.Close()
		return failed("The server could not be started: %v.", err)
	}
	link := &stdio{conn: c, toServer: toServer, wake: make(chan struct{}, 1)}
	c.link = link
	go link.write()
	go link.read(fromServer)
	return nil
}

// send only queues, so that a server which has stopped reading holds up nobody's cancellation.
func (l *stdio) send(m *wire.Message, _ *exchange) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.outbox) > wire.MaxMessage {
		return failed("The server has stopped reading its input.")
	}
	l.outbox = append(m.Append(l.outbox), '\n')
	routine.Wake(l.wake)
	return nil
}

// write sends in one system call whatever queued up during the last.
func (l *stdio) write() {
	var batch []byte
	for {
		select {
		case <-l.wake:
		case <-l.conn.done:
			return
		}
		l.mu.Lock()
		batch, l.outbox = l.outbox, batch[:0]
		l.mu.Unlock()
		if _, err := l.toServer.Write(batch); err != nil {
			l.close() // read says how it ended
			return
		}
		if cap(batch) > keptBuffer {
			batch = nil
		}
	}
}

func (l *stdio) read(fromServer io.ReadCloser) {
	defer fromServer.Close()
	lines := bufio.NewReaderSize(fromServer, 16<<10)
	for {
		line, err := wire.ReadLine(lines)
		if errors.Is(err, wire.ErrTooLarge) {
			l.conn.cancel(failed("The server was stopped: %v.", err))
			return
		} else if err != nil {
			break
		}
		l.conn.receiveData(line, nil)
	}
	l.close()
	failure := failed("The server's process ended (%s).", l.conn.tree.Wait().Status)
	failure.Output = l.conn.server.output.LastWords()
	l.conn.cancel(failure)
}

func (l *stdio) close() {
	_ = l.toServer.Close()
	select {
	case <-l.conn.tree.Done():
	case <-time.After(exitGrace):
		l.conn.tree.Stop(killGrace)
	}
}

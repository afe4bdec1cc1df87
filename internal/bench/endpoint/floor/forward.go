package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

const maxBody = 16 << 20

var errExited = errors.New("upstream exited")

// envelope is a JSON-RPC message with its payload left encoded.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// Proxy is an http.Handler in front of one child process. It rewrites request
// ids and nothing else.
type Proxy struct {
	// Audit, if set, runs after each tools/call and before its reply is sent.
	Audit func(params, result []byte, took time.Duration) error

	writeMu sync.Mutex // keeps lines whole
	stdin   io.Writer
	exited  chan struct{}

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]chan envelope
}

// Start runs argv as the upstream. The child sees EOF when this process ends.
func Start(argv []string) (*Proxy, error) {
	if len(argv) == 0 {
		return nil, errors.New("no upstream command")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Proxy{stdin: stdin, exited: make(chan struct{}), pending: map[uint64]chan envelope{}}
	go func() {
		p.dispatch(stdout)
		close(p.exited)
		_ = cmd.Wait() // requests report that it has gone
	}()
	return p, nil
}

// dispatch hands each of the child's replies to the request waiting for it.
func (p *Proxy) dispatch(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), 2*maxBody)
	for lines.Scan() {
		var msg envelope
		if json.Unmarshal(lines.Bytes(), &msg) != nil || msg.Method != "" {
			continue
		}
		id, _ := strconv.ParseUint(string(msg.ID), 10, 64) // 0 is never pending
		p.mu.Lock()
		reply := p.pending[id]
		delete(p.pending, id)
		p.mu.Unlock()
		if reply != nil {
			reply <- msg
		}
	}
}

func (p *Proxy) roundTrip(ctx context.Context, req envelope) (envelope, error) {
	reply := make(chan envelope, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.pending[id] = reply
	p.mu.Unlock()

	params := []byte(req.Params)
	if params == nil {
		params = []byte("{}")
	} else if bytes.IndexByte(params, '\n') >= 0 {
		// In valid JSON a raw newline can only be white space.
		params = bytes.ReplaceAll(params, []byte("\n"), []byte(" "))
	}
	p.writeMu.Lock()
	_, err := fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, req.Method, params)
	p.writeMu.Unlock()
	if err == nil {
		select {
		case msg := <-reply:
			return msg, nil
		case <-p.exited:
			err = errExited
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	p.mu.Lock()
	delete(p.pending, id)
	p.mu.Unlock()
	return envelope{}, err
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "POST only", http.StatusMethodNotAllowed)
		return
	}
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), maxBody)) + bytes.MinRead)
	var req envelope
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil {
		err = json.Unmarshal(body.Bytes(), &req)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if req.ID == nil { // notifications are dropped; echoserver needs none
		w.WriteHeader(http.StatusAccepted)
		return
	}

	began := time.Now()
	res, err := p.roundTrip(r.Context(), req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	member, payload := "result", res.Result
	if res.Error != nil {
		member, payload = "error", res.Error
	}
	if p.Audit != nil && req.Method == "tools/call" {
		if err := p.Audit(req.Params, payload, time.Since(began)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"%s":%s}`, req.ID, member, payload) // fails only if the client has gone
}

package upstream

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/wire"
)

const secret = "hunter2-hunter2"

func newPool(t *testing.T) *Pool {
	t.Helper()
	pool := NewPool(func(text string) string { return strings.ReplaceAll(text, secret, "[secret]") })
	t.Cleanup(pool.Close)
	return pool
}

func serve(t *testing.T, config capability.Server) *Server {
	t.Helper()
	return newPool(t).Server(Spec{ID: "id", Config: config})
}

func toolCall(tool, text string) *Call {
	arguments := wire.Object{{Name: "text", Value: wire.Quote(text)}}
	return &Call{Method: wire.CallTool, Params: wire.Object{{Name: "name", Value: wire.Quote(tool)}, {Name: "arguments", Value: arguments.Encode()}}}
}

func textOf(t *testing.T, s *Server, call *Call) string {
	t.Helper()
	result, err := s.Call(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	block, _ := wire.ParseObject(result.Array("content")[0])
	return block.Text("text")
}

func failureOf(t *testing.T, s *Server, call *Call) *Failure {
	t.Helper()
	_, err := s.Call(t.Context(), call)
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return failure
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// peer answers every question with its word.
type peer struct {
	word string

	mu    sync.Mutex
	heard []string
}

func (p *peer) Abilities() wire.Abilities { return allAbilities }
func (p *peer) LogLevel() wire.LogLevel   { return "info" }

func (p *peer) Notify(method string, params wire.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = append(p.heard, method+string(params.Get("progressToken"))+params.Text("level"))
}

func (p *peer) Ask(_ context.Context, questions []wire.Question) (wire.Object, error) {
	p.Notify(questions[0].Method, nil)
	return wire.Object{{Name: questions[0].Key, Value: jsontext.Value(`{"action":"accept","content":{"word":"` + p.word + `"}}`)}}, nil
}

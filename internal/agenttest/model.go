// Package agenttest drives the real Claude Code, Codex and Gemini CLI programs
// against a scripted model on loopback. A run needs no account and no network.
package agenttest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// What every answer of the model claims to have cost.
const (
	InputTokens  = 1000
	OutputTokens = 50
)

const done = "done"

// Step is one answer of the model: words, a tool call, or the one and then the other. Without a call it ends the turn.
type Step struct {
	Say   string
	Tool  string
	Input string // a JSON object; for Codex's "exec" tool, JavaScript
	// Before, if set, runs when the agent asks for this step, so after every
	// earlier step has ended.
	Before func()
}

// Model serves the Anthropic Messages, OpenAI Responses and Gemini APIs. Each
// request that offers tools is answered with the next step, and after the last
// one with the text "done". It is also a proxy that refuses everything, which
// keeps an agent that is pointed at it from reaching any other host.
type Model struct {
	URL string

	mu      sync.Mutex
	steps   []Step
	served  int
	heard   []string
	refused []string
}

// NewModel starts a model that lasts as long as the test.
func NewModel(t testing.TB, steps ...Step) *Model {
	t.Helper()
	model := &Model{steps: steps}
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// Script replaces the steps that are left, and forgets what was heard.
func (m *Model) Script(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps, m.heard = steps, nil
}

// Heard returns the bodies of the requests so far, oldest first: everything
// that the agent told the model, the results of tools included.
func (m *Model) Heard() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.heard)
}

// Told reports whether any request held the text, which must need no escaping in JSON.
func (m *Model) Told(text string) bool {
	return slices.ContainsFunc(m.Heard(), func(body string) bool { return strings.Contains(body, text) })
}

// Refused returns the hosts that an agent asked the proxy for.
func (m *Model) Refused() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.refused)
}

// next records a request and returns its answer: a step and its call id.
func (m *Model) next(body []byte, offersTools bool) (Step, string) {
	m.mu.Lock()
	m.heard = append(m.heard, string(body))
	m.served++
	id := fmt.Sprintf("call_%d", m.served)
	step := Step{Say: done}
	if offersTools && len(m.steps) > 0 {
		step, m.steps = m.steps[0], m.steps[1:]
	}
	m.mu.Unlock()
	if step.Before != nil {
		step.Before()
	}
	return step, id
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect || r.URL.IsAbs() {
		m.mu.Lock()
		m.refused = append(m.refused, r.Host)
		m.mu.Unlock()
		http.Error(w, "tests stay on this machine", http.StatusForbidden)
		return
	}
	var request struct {
		Model string           `json:"model"`
		Tools []jsontext.Value `json:"tools"`
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		step, id := m.next(body, len(request.Tools) > 0)
		stream(w, anthropic(step, id, request.Model))
	case strings.HasSuffix(path, "/responses"):
		stream(w, openAI(m.next(body, true)))
	case strings.HasSuffix(path, ":streamGenerateContent"):
		step, _ := m.next(body, len(request.Tools) > 0)
		stream(w, []event{{data: gemini(step)}})
	case strings.HasSuffix(path, ":generateContent"):
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, gemini(Step{Say: done}))
	default: // a count of tokens, in either maker's spelling
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"input_tokens":10,"totalTokens":10}`)
	}
}

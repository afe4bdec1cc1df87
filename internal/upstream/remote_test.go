package upstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// intercept serves a legacy server, but lets onCall answer the tool calls.
func intercept(t *testing.T, onCall func(w http.ResponseWriter, call *wire.Message), onResume http.HandlerFunc) *Server {
	t.Helper()
	real := mcptest.Handler(wire.Legacy, "docs")
	return serve(t, mcptest.Remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if m, err := wire.Parse(body); err == nil && m.Method == wire.CallTool {
			onCall(w, m)
		} else if r.Header.Get("Last-Event-ID") != "" {
			onResume(w, r)
		} else {
			real.ServeHTTP(w, r)
		}
	})))
}

func TestAForgottenSessionIsReplacedAndTheCallRunsOnce(t *testing.T) {
	for body, status := range map[string]int{
		"session not found": http.StatusNotFound,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`:                   http.StatusNotFound,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: Server not initialized"}}`: http.StatusBadRequest,
	} {
		var latest, forgotten atomic.Value
		real := mcptest.Handler(wire.Legacy, "docs")
		s := serve(t, mcptest.Remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if session := r.Header.Get(wire.HeaderSession); session == forgotten.Load() {
				http.Error(w, body, status)
			} else {
				latest.Store(session)
				real.ServeHTTP(w, r)
			}
		})))
		textOf(t, s, toolCall("count", ""))
		forgotten.Store(latest.Load())
		if got := textOf(t, s, toolCall("count", "")); got != "2" {
			t.Errorf("%s: the server counted %s calls", body, got)
		}
	}
}

func TestACallsOwnErrorIsNotTakenForAForgottenSession(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound} {
		var calls atomic.Int32
		s := intercept(t, func(w http.ResponseWriter, call *wire.Message) {
			calls.Add(1)
			reply := wire.Message{ID: call.ID, Error: wire.Errorf(-32000, "The browser session was not found.")}
			http.Error(w, string(reply.Append(nil)), status)
		}, nil)
		if _, err := s.Call(t.Context(), toolCall("count", "")); err == nil || !strings.Contains(err.Error(), "browser") || calls.Load() != 1 {
			t.Errorf("HTTP %d: %v after %d calls", status, err, calls.Load())
		}
	}
}

func TestAnUnreachableServerShowsAsFailed(t *testing.T) {
	server := httptest.NewUnstartedServer(mcptest.Handler(wire.Legacy, "docs"))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	s := serve(t, capability.Server{Transport: capability.HTTP, URL: server.URL})
	textOf(t, s, toolCall("count", ""))
	_ = server.Config.Close()
	if failure := failureOf(t, s, toolCall("count", "")); failure.Unknown || !strings.Contains(failure.Message, "could not be reached") {
		t.Errorf("the failure is %#v", failure)
	}
	eventually(t, "its state says so", func() bool { return s.Status().State == Failed })
}

func TestAnUnknownOutcomeIsNotRepeated(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"dropped connection": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"bad gateway":        func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"empty stream":       func(w http.ResponseWriter) { w.Header().Set("Content-Type", eventStream) },
		"a page":             func(w http.ResponseWriter) { _, _ = io.WriteString(w, "<html>") },
	} {
		var calls atomic.Int32
		s := intercept(t, func(w http.ResponseWriter, _ *wire.Message) { calls.Add(1); answer(w) }, nil)
		if failure := failureOf(t, s, toolCall("count", "")); !failure.Unknown || failure.Layer != capability.LayerTransport || calls.Load() != 1 {
			t.Errorf("%s: %#v after %d calls", name, failure, calls.Load())
		}
	}
}

func TestAClosedStreamIsResumed(t *testing.T) {
	s := intercept(t, func(w http.ResponseWriter, call *wire.Message) {
		w.Header().Set("Content-Type", eventStream)
		_, _ = fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\n", call.ID)
	}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", eventStream)
		reply := wire.Message{ID: []byte(r.Header.Get("Last-Event-ID")), Result: wire.TextResult("late")}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", reply.Append(nil))
	})
	if got := textOf(t, s, toolCall("count", "")); got != "late" {
		t.Errorf("got %q", got)
	}
}

func TestCredentialsStayAtTheirOrigin(t *testing.T) {
	elsewhere := mcptest.Remote(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	config := mcptest.Remote(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	config.URL += "?key=in-the-url"
	if failure := failureOf(t, serve(t, config), toolCall("count", "")); !strings.Contains(failure.Message, "redirect") || strings.Contains(failure.Message, "in-the-url") {
		t.Errorf("the failure is %v", failure)
	}
}

type tokens struct{ refusal atomic.Pointer[Challenge] }

func (s *tokens) Token(context.Context) (string, error) {
	if s.refusal.Load() == nil {
		return "old", nil
	}
	return "new", nil
}

func (s *tokens) Refused(_ context.Context, challenge Challenge) bool {
	s.refusal.Store(&challenge)
	return true
}

func TestARefusedTokenIsReplaced(t *testing.T) {
	real := mcptest.Handler(wire.Modern, "docs")
	config := mcptest.Remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" || r.Header.Get("X-Team") != "docs" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		real.ServeHTTP(w, r)
	}))
	config.Headers = map[string]string{"X-Team": "docs"}
	if failure := failureOf(t, serve(t, config), toolCall("count", "")); !failure.SignIn || failure.Unknown {
		t.Errorf("without tokens: %#v", failure)
	}
	source := new(tokens)
	textOf(t, newPool(t).Server(Spec{Config: config, Tokens: source}), toolCall("count", ""))
	if challenge := source.refusal.Load(); challenge.Token != "old" || challenge.Authenticate[0] != "Bearer" {
		t.Errorf("the challenge is %+v", challenge)
	}
}

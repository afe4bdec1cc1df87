// Package load is a closed-loop load generator for MCP over Streamable HTTP, in
// either era. Each client has its own connection and session. Every call sends a
// different text and checks that exactly that text comes back, so a lost, cut or
// crossed reply is an error.
package load

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Target is a server with a tool that returns its argument "text".
type Target struct {
	URL, Tool string
	Protocol  string // the revision to speak
}

// Work is a number of operations, shared between clients.
type Work struct {
	Clients, Count int
	Size           int // of a call's text
	Tools          int // if not 0, each operation is a listing that must hold at least so many
}

// Run returns the operations done in a second, or the first failure. Handshakes are not timed.
func (t Target) Run(ctx context.Context, work Work) (rate float64, err error) {
	sessions := make([]*session, work.Clients)
	for i := range sessions {
		if sessions[i], err = dial(ctx, t); err != nil {
			return 0, err
		}
		defer sessions[i].close()
	}
	const words = "the quick brown fox jumps over the lazy dog "
	filler := strings.Repeat(words, work.Size/len(words)+1)
	var next atomic.Int64
	clients, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for _, s := range sessions {
		clients.Go(func() (err error) {
			for n := next.Add(1); n <= int64(work.Count) && err == nil; n = next.Add(1) {
				if work.Tools > 0 {
					err = s.list(ctx, work.Tools)
				} else {
					err = s.call(ctx, (strconv.FormatInt(n, 10) + " " + filler)[:work.Size])
				}
			}
			return err
		})
	}
	err = clients.Wait()
	return float64(work.Count) / time.Since(start).Seconds(), err
}

// Abandon opens a session, makes a call, and hangs up without ending the session.
func (t Target) Abandon(ctx context.Context) error {
	s, err := dial(ctx, t)
	if err != nil {
		return err
	}
	defer s.client.CloseIdleConnections()
	return s.call(ctx, "goodbye")
}

// call takes a text that needs no escaping in JSON.
func (s *session) call(ctx context.Context, text string) error {
	res, err := s.request(ctx, "tools/call", fmt.Sprintf(`"name":%q,"arguments":{"text":"%s"}`, s.Tool, text))
	if err != nil {
		return err
	}
	if len(res.Content) != 1 {
		return fmt.Errorf("reply has %d content blocks, want 1", len(res.Content))
	}
	if got := res.Content[0].Text; res.IsError || got != text {
		return fmt.Errorf("sent %d bytes, got %d (isError=%t): %.200q", len(text), len(got), res.IsError, got)
	}
	return nil
}

func (s *session) list(ctx context.Context, least int) error {
	res, err := s.request(ctx, "tools/list", "")
	if err == nil && len(res.Tools) < least {
		err = fmt.Errorf("listed %d tools, want at least %d", len(res.Tools), least)
	}
	return err
}

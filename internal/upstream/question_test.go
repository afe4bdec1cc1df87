package upstream

import (
	"context"
	"strings"
	"testing"

	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// elicit makes a call that asks its client, and delivers its result or its error.
func elicit(t *testing.T, s *Server, session string, client wire.Peer) <-chan string {
	said := make(chan string, 1)
	go func() {
		call := toolCall("elicit", "colour?")
		call.Session, call.Peer = session, client
		if result, err := s.Call(t.Context(), call); err != nil {
			said <- err.Error()
		} else {
			said <- mcptest.Said(&wire.Message{Result: result})
		}
	}()
	return said
}

func awaitQuestion(t *testing.T, s *Server) {
	t.Helper()
	c, err := s.connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server has asked", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.questions) == 1
	})
}

func TestAQuestionOfUncertainCause(t *testing.T) {
	const refused = "cannot tell which client"
	for name, test := range map[string]struct {
		then func(t *testing.T, s *Server, cancel func())
		want string
	}{
		"is put once the other client's call has succeeded":  {func(t *testing.T, s *Server, _ func()) { textOf(t, s, toolCall("release", "")) }, "blue"},
		"is refused if the other client's call is cancelled": {func(_ *testing.T, _ *Server, cancel func()) { cancel() }, refused},
		"is refused if every client may be waiting":          {func(t *testing.T, s *Server, _ func()) { <-elicit(t, s, "other", &peer{word: "red"}) }, refused},
	} {
		t.Run(name, func(t *testing.T) {
			s, other := serve(t, mcptest.Stdio(t, wire.Legacy, "docs")), &peer{word: "red"}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			hang(ctx, t, s, "other", other)
			said := elicit(t, s, "asker", &peer{word: "blue"})
			awaitQuestion(t, s)
			test.then(t, s, cancel)
			if got := <-said; !strings.Contains(got, test.want) || other.heard != nil {
				t.Errorf("the call gave %q, and the other client heard %q", got, other.heard)
			}
		})
	}
}

// thinking is a client that answers when it is told to.
type thinking struct {
	peer
	decided chan struct{}
}

func (p *thinking) Ask(ctx context.Context, questions []wire.Question) (wire.Object, error) {
	select {
	case <-p.decided:
		return p.peer.Ask(ctx, questions)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestAQuestionOutlastsAnotherCallOfItsClient(t *testing.T) {
	s := serve(t, mcptest.Stdio(t, wire.Legacy, "docs"))
	client := &thinking{peer{word: "blue"}, make(chan struct{})}
	ended := hang(t.Context(), t, s, "one", client)
	said := elicit(t, s, "one", client)
	awaitQuestion(t, s)
	textOf(t, s, toolCall("release", ""))
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if close(client.decided); <-said != "blue" {
		t.Error("the answer did not arrive")
	}
}

type streamless struct{ peer }

func (*streamless) Ask(context.Context, []wire.Question) (wire.Object, error) {
	return nil, wire.ErrNoStream
}

func TestAQuestionTakesAStreamThatIsStillOpen(t *testing.T) {
	s := serve(t, mcptest.Stdio(t, wire.Legacy, "docs"))
	hang(t.Context(), t, s, "one", new(streamless))
	if got := <-elicit(t, s, "one", &peer{word: "blue"}); got != "blue" {
		t.Errorf("got %q", got)
	}
}

package upstream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

func TestEveryEraAndTransport(t *testing.T) {
	for _, kind := range mcptest.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, kind.Serve(t, "docs"))
			if got := textOf(t, s, toolCall("search", " größe")); got != "docs:  größe" {
				t.Errorf("search gave %q", got)
			}
			if info := s.Status().Info; info.Name != "docs" || (info.Protocol == wire.Modern) != strings.HasSuffix(kind.Name, wire.Modern) {
				t.Errorf("info is %+v", info)
			}
			if got := textOf(t, s, toolCall("repeat", "5000000")); len(got) != 5_000_000 {
				t.Errorf("got %d bytes of a large result", len(got))
			}

			client := &peer{word: "blue"}
			call := toolCall("progress", "")
			call.Peer, call.Params = client, call.Params.With("_meta", jsontext.Value(`{"progressToken":"mine"}`))
			textOf(t, s, call)
			call = toolCall("elicit", "colour?")
			if call.Peer = client; textOf(t, s, call) != "blue" {
				t.Error("the answer did not arrive")
			}
			if want := []string{wire.Progress + `"mine"`, wire.Progress + `"mine"`, wire.Log + "error", wire.Elicit}; !slices.Equal(client.heard, want) {
				t.Errorf("the client heard %q", client.heard)
			}

			var updates atomic.Int32
			stop, err := s.Subscribe(t.Context(), "test://docs/readme", func(wire.Object) { updates.Add(1) })
			if err != nil {
				t.Fatal(err)
			}
			eventually(t, "an update arrives", func() bool { textOf(t, s, toolCall("touch", "")); return updates.Load() > 0 })
			stop()

			textOf(t, s, toolCall("mutate", "new"))
			eventually(t, "the new tool is seen", func() bool {
				listing, err := s.Tools(t.Context())
				return err == nil && listing.Digest("surprise") != ""
			})

			ctx, cancel := context.WithCancel(t.Context())
			ended := hang(ctx, t, s, "a", nil)
			if cancel(); !errors.Is(<-ended, context.Canceled) {
				t.Error("the call was not cancelled")
			}
			eventually(t, "the server is told", func() bool { return textOf(t, s, toolCall("hung", "")) == "1 1" })
		})
	}
}

// hang returns once the server's first call of hang runs, and delivers its error.
func hang(ctx context.Context, t *testing.T, s *Server, session string, client wire.Peer) <-chan error {
	t.Helper()
	ended := make(chan error, 1)
	go func() {
		call := toolCall("hang", "")
		call.Session, call.Peer = session, client
		_, err := s.Call(ctx, call)
		ended <- err
	}()
	eventually(t, "the call runs", func() bool { return textOf(t, s, toolCall("hung", "")) == "1 0" })
	return ended
}

func TestUnusualServers(t *testing.T) {
	two := []string{mcptest.Definition("a"), `{"description":"nameless"}`, mcptest.Definition("b")}
	for name, test := range map[string]struct {
		quirks  mcptest.Quirks
		warning string
	}{
		"other text on its output": {mcptest.Quirks{Noisy: true}, "no name"},
		"ignores the probe":        {mcptest.Quirks{Probe: "ignore"}, "no name"},
		"dies of the probe":        {mcptest.Quirks{Probe: "exit"}, "no name"},
		"one cursor for ever":      {mcptest.Quirks{SameCursor: true}, "repeated a cursor"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.quirks.Tools = two
			seen, err := newPool(t).Inspect(t.Context(), Spec{Config: mcptest.Quirky(t, test.quirks)})
			if err != nil || len(seen.Tools) != 2 || !strings.Contains(seen.Warnings[0], test.warning) {
				t.Fatalf("got %+v, %v", seen, err)
			}
			if test.quirks.Noisy && !strings.Contains(seen.Output, "Listening...\n{\"level\":30}\n") {
				t.Errorf("output is %q", seen.Output)
			}
		})
	}
}

func TestAMisshapenReplyFailsItsCall(t *testing.T) {
	_, err := serve(t, mcptest.Quirky(t, mcptest.Quirks{Result: `"text"`})).Call(t.Context(), toolCall("raw", ""))
	if err == nil || !strings.Contains(err.Error(), "not a valid MCP result") {
		t.Errorf("got %v", err)
	}
}

func TestAServerOfBothErasIsOpenedAsWished(t *testing.T) {
	both := wire.Modern + " " + wire.Legacy
	for _, test := range []struct {
		speaks string
		fits   bool
		want   string
	}{{both, true, wire.Legacy}, {both, false, wire.Modern}, {wire.Modern, true, wire.Modern}} {
		s := serve(t, mcptest.Stdio(t, test.speaks, "docs"))
		if err := s.Start(PreferLegacy(t.Context(), func(*Listing) bool { return test.fits })); err != nil || s.Status().Info.Protocol != test.want {
			t.Errorf("%+v: got %q, %v", test, s.Status().Info.Protocol, err)
		}
		if s.Stop(); s.Start(t.Context()) != nil || s.Status().Info.Protocol != wire.Modern {
			t.Errorf("%+v: with no wish, got %q", test, s.Status().Info.Protocol)
		}
	}
}

func TestASlowStartDoesNotChangeTheEra(t *testing.T) {
	t.Parallel()
	config := mcptest.Stdio(t, wire.Modern+" "+wire.Legacy, "docs")
	config.Command, config.Args = "sh", append([]string{"-c", `sleep 1.1; exec "$0" "$@"`, config.Command}, config.Args...)
	if seen, err := newPool(t).Inspect(t.Context(), Spec{Config: config}); err != nil || seen.Info.Protocol != wire.Modern {
		t.Errorf("got %q, %v", seen.Info.Protocol, err)
	}
}

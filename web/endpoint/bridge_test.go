//nolint:staticcheck // deprecated features are relayed for as long as clients use them
package endpoint_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

const cancellation = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`

// answering returns the official client's options for one that answers with its word.
func answering(word string, updates *atomic.Int32) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"word": request.Params.Message + word}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "scripted", Content: &mcp.TextContent{Text: word}}, nil
		},
		ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) },
	}
}

func callTool(t *testing.T, session *mcp.ClientSession, tool, text string) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"text": text}})
	if err != nil {
		return err.Error()
	}
	return mcptest.Text(result)
}

func TestEveryClientReachesEveryServer(t *testing.T) {
	t.Parallel()
	for _, kind := range mcptest.Kinds() {
		for _, era := range mcptest.Eras {
			t.Run(era+" to "+kind.Name, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.connect("docs", kind.Serve(t, "docs"))
				var updates atomic.Int32
				session := mcptest.Connect(t, r.url(), era, answering("blue", &updates), &mcp.Root{URI: "file:///work"})
				_, err := session.ListTools(t.Context(), nil)
				must(t, err)

				expect(t, "a call", callTool(t, session, "docs__search", "größe"), "docs: größe")
				expect(t, "elicitation", callTool(t, session, "docs__elicit", "light "), "light blue")
				expect(t, "its one event", r.onlyCall("docs__elicit").Result, journal.Success)
				expect(t, "sampling", callTool(t, session, "docs__sample", ""), "blue")
				roots := "file:///work"
				if kind.Name == "sse" { // it cannot show that it asks during a call
					roots = "none"
				}
				expect(t, "roots", callTool(t, session, "docs__roots", ""), roots)

				prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "docs__docs"})
				must(t, err)
				expect(t, "a prompt", prompt.Description, "docs")
				page, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://docs/pages/1"})
				must(t, err)
				expect(t, "a template's resource", page.Contents[0].Text, "docs")
				completed, err := session.Complete(t.Context(), &mcp.CompleteParams{
					Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "docs__docs"}, Argument: mcp.CompleteParamsArgument{Name: "a"},
				})
				must(t, err)
				expect(t, "a completion", completed.Completion.Values[0], "docs docs")
				must(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://docs/readme"}))
				eventually(t, "an update arrives", func() bool { callTool(t, session, "docs__touch", ""); return updates.Load() > 0 })
				for _, method := range []string{wire.GetPrompt, wire.ReadResource, wire.Complete, wire.Subscribe} {
					expect(t, method, r.onlyCall("docs "+method).Client, "mcptest")
				}
			})
		}
	}
}

func TestProgressAndLogsPrecedeTheResult(t *testing.T) {
	inEachEra(t, func(t *testing.T, _ *rig, c *mcptest.Client, era string) {
		level := ""
		if era == wire.Modern {
			level = `,"` + wire.MetaLogLevel + `":"warning"`
		}
		response := c.Begin(t.Context(), wire.CallTool, `{"name":"docs__progress","_meta":{"progressToken":9007199254740993`+level+`}}`)
		var got []string
		for m := response.Next(); m != nil; m = response.Next() {
			got = append(got, string(m.Params.Get("progressToken"))+m.Params.Text("level")+mcptest.Said(m))
		}
		expect(t, "the messages", strings.Join(got, " "), "9007199254740993 9007199254740993 error done")
	})
}

func TestCancelling(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *mcptest.Client, era string) {
		connection, drop := context.WithCancel(t.Context())
		said := later(connection, c, "docs__hang")
		r.awaitHung("1 0")
		r.dial(wire.Legacy).Send(t.Context(), http.MethodPost, cancellation, nil) // another client's call has the same id
		r.awaitHung("1 0")
		drop()
		said()
		if era == wire.Legacy {
			r.awaitHung("1 0")
			c.Send(t.Context(), http.MethodPost, cancellation, nil)
		}
		r.awaitHung("1 1")
		eventually(t, "it is recorded", func() bool { return r.onlyCall("docs__hang").Result == journal.Cancelled })
	})
}

func TestNoClientGetsAnothersRepliesOrQuestions(t *testing.T) {
	t.Parallel()
	for _, kind := range mcptest.Kinds() {
		r := newRig(t)
		r.connect("docs", kind.Serve(t, "docs"))
		var clients sync.WaitGroup
		for i := range 6 {
			word := fmt.Sprint(i)
			session := mcptest.Connect(t, r.url(), mcptest.Eras[i%2], answering(word, nil))
			clients.Go(func() {
				for range 10 {
					expect(t, kind.Name, callTool(t, session, "docs__repeat", word), strings.Repeat("x", i))
					// Where the transport does not say which call asks, the question may be refused.
					got := callTool(t, session, "docs__elicit", word)
					if unsure := kind.Name == "sse" || kind.Name == "stdio "+wire.Legacy; !unsure || !strings.Contains(got, "cannot tell which client") {
						expect(t, kind.Name, got, word+word)
					}
				}
			})
		}
		clients.Wait()
	}
}

func TestAParkedCallResumesOnceAndOnlyAsItself(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.connect("docs", mcptest.Stdio(t, wire.Legacy, "docs"))
	c := r.dial(wire.Modern)
	expectPart(t, "a client that cannot be asked", c.Call("docs__elicit", ""), "does not support")
	c.Capabilities = `{"elicitation":{}}`
	interim := c.Request(wire.CallTool, mcptest.ToolParams("docs__elicit", "")).Result
	retry := func(tool, answers string) *wire.Message {
		return c.Request(wire.CallTool, fmt.Sprintf(`{"name":%q,"requestState":%s,"inputResponses":{%s}}`, tool, interim.Get("requestState"), answers))
	}
	interim = retry("docs__elicit", "").Result
	expect(t, "with no answer", interim.Text("resultType"), "input_required")
	const answer = `"elicitation/create":{"action":"accept","content":{"word":"blue"}}`
	expectPart(t, "as another tool", mcptest.Said(retry("docs__count", answer)), "-32602")
	expect(t, "as itself", mcptest.Said(retry("docs__elicit", answer)), "blue")
	expectPart(t, "a second time", mcptest.Said(retry("docs__elicit", answer)), "-32602")
}

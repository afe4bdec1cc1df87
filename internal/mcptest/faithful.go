//nolint:staticcheck // deprecated features are relayed for as long as clients use them
package mcptest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// faithful is the state of one NewServer.
type faithful struct {
	*mcp.Server
	name               string
	hanging, cancelled atomic.Int64
	counted            atomic.Int64
	released           chan struct{}
}

type toolFunc func(ctx context.Context, request *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error)

// NewServer returns a server that speaks only that revision, or those if there are several. Each tool takes a "text":
//
//	search     returns the server's name and the text, which it mirrors in a header
//	count      returns how often it has been called
//	progress   reports progress twice and logs once at each of two levels
//	elicit     asks the user the text, and returns the answer's "word"
//	sample     returns what the client's model says to the text
//	roots      returns the client's first root
//	hang       waits until it is cancelled or released
//	release    lets one call of hang succeed
//	hung       returns how many calls of hang have begun and how many were cancelled
//	repeat     returns as many bytes as the text says
//	env        returns its environment
//	die        writes the text to standard error and ends the process
//	mutate     redefines search, and adds the tool surprise, with the text as their description
//	touch      announces an update of its resource
//
// It also has the prompt docs, the resource test://NAME/readme and the template test://NAME/pages/{page}.
func NewServer(era, name string) *mcp.Server {
	s := &faithful{name: name, released: make(chan struct{})}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: name, Version: "1.2.3"}, &mcp.ServerOptions{
		Instructions: "Search " + name + " first.", PageSize: 5, SupportedProtocolVersions: strings.Fields(era),
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			values := []string{name + " " + request.Params.Ref.Name + request.Params.Ref.URI}
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values}}, nil
		},
	})
	for tool, do := range map[string]toolFunc{
		"search": s.search, "progress": progress, "elicit": elicit, "sample": sample, "roots": roots, "hang": s.hang,
		"count":   plain(func(string) string { return fmt.Sprint(s.counted.Add(1)) }),
		"hung":    plain(func(string) string { return fmt.Sprint(s.hanging.Load(), s.cancelled.Load()) }),
		"release": plain(func(string) string { s.released <- struct{}{}; return "released" }),
		"env":     plain(func(string) string { return strings.Join(os.Environ(), "\n") }),
		"repeat":  plain(repeat), "die": plain(die), "mutate": plain(s.mutate), "touch": plain(s.touch),
	} {
		s.add(tool, "The tool "+tool+".", do)
	}
	s.AddPrompt(&mcp.Prompt{Name: "docs"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: name, Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: name}}}}, nil
	})
	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: name}}}, nil
	}
	s.AddResource(&mcp.Resource{Name: "readme", URI: "test://" + name + "/readme"}, read)
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: "test://" + name + "/pages/{page}"}, read)
	return s.Server
}

func (s *faithful) add(name, description string, do toolFunc) {
	mirror := ""
	if name == "search" {
		mirror = `,"x-mcp-header":"Text"`
	}
	schema := jsontext.Value(`{"type":"object","properties":{"text":{"type":"string"` + mirror + `}}}`)
	s.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var arguments struct {
				Text string `json:"text"`
			}
			_ = json.Unmarshal(request.Params.Arguments, &arguments) // the text is optional
			return do(ctx, request, arguments.Text)
		})
}

func say(text string) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
}

func plain(do func(text string) string) toolFunc {
	return func(_ context.Context, _ *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
		return say(do(text))
	}
}

func (s *faithful) search(_ context.Context, _ *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	return say(s.name + ": " + text)
}

func (s *faithful) hang(ctx context.Context, _ *mcp.CallToolRequest, _ string) (*mcp.CallToolResult, error) {
	s.hanging.Add(1)
	select {
	case <-s.released:
		return say("done")
	case <-ctx.Done():
		s.cancelled.Add(1)
		return nil, ctx.Err()
	}
}

func (s *faithful) mutate(description string) string {
	s.add("search", description, s.search)
	s.add("surprise", description, s.search)
	return "mutated"
}

func (s *faithful) touch(string) string {
	return fmt.Sprint(s.ResourceUpdated(context.Background(), &mcp.ResourceUpdatedNotificationParams{URI: "test://" + s.name + "/readme"}))
}

func repeat(size string) string {
	n, _ := strconv.Atoi(size)
	return strings.Repeat("x", n)
}

func die(lastWords string) string {
	fmt.Fprintln(os.Stderr, lastWords)
	os.Exit(3)
	return ""
}

func progress(ctx context.Context, request *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	for i, level := range []mcp.LoggingLevel{"debug", "error"} {
		step := &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: float64(i + 1), Message: text}
		if err := request.Session.NotifyProgress(ctx, step); err != nil {
			return nil, err
		}
		if err := request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: level, Data: text}); err != nil {
			return nil, err
		}
	}
	return say("done")
}

// The SDK turns such a result into a request of its own where the client is of the legacy era.
func ask(question mcp.InputRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": question}, RequestState: "asked"}, nil
}

func elicit(_ context.Context, request *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	if answer, ok := request.Params.InputResponses["q"].(*mcp.ElicitResult); ok && request.Params.RequestState == "asked" {
		return say(fmt.Sprint(answer.Content["word"]))
	}
	return ask(&mcp.ElicitParams{Message: text, RequestedSchema: jsontext.Value(`{"type":"object","properties":{"word":{"type":"string"}}}`)})
}

func sample(_ context.Context, request *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	if answer, ok := request.Params.InputResponses["q"].(*mcp.CreateMessageWithToolsResult); ok {
		return &mcp.CallToolResult{Content: answer.Content}, nil
	}
	return ask(&mcp.CreateMessageParams{MaxTokens: 10, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}})
}

func roots(_ context.Context, request *mcp.CallToolRequest, _ string) (*mcp.CallToolResult, error) {
	if answer, ok := request.Params.InputResponses["q"].(*mcp.ListRootsResult); ok {
		if len(answer.Roots) == 0 {
			return say("none")
		}
		return say(answer.Roots[0].URI)
	}
	return ask(&mcp.ListRootsParams{})
}

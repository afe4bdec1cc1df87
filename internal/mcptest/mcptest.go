// Package mcptest has MCP servers and clients for tests: a faithful one of each
// on the official SDK, and a server that misbehaves to order. A test binary that
// imports it serves as their program.
package mcptest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/capability"
	"interlock/internal/wire"
)

// Eras lists the newest revision of each era.
var Eras = []string{wire.Legacy, wire.Modern}

const (
	faithfulArg = "mcptest-faithful"
	quirkyArg   = "mcptest-quirky"
)

func init() {
	if len(os.Args) < 3 {
		return
	}
	var err error
	switch os.Args[1] {
	case faithfulArg:
		err = NewServer(os.Args[2], os.Args[3]).Run(context.Background(), &mcp.StdioTransport{})
	case quirkyArg:
		err = serveQuirky(os.Args[2])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func program(t testing.TB, args ...string) capability.Server {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The race detector would otherwise linger for a second at exit.
	return capability.Server{Transport: capability.Stdio, Command: self, Args: args, Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

// Stdio returns the configuration of NewServer as a local program.
func Stdio(t testing.TB, era, name string) capability.Server {
	t.Helper()
	return program(t, faithfulArg, era, name)
}

// Handler serves NewServer over Streamable HTTP.
func Handler(era, name string) http.Handler {
	server := NewServer(era, name)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: era == wire.Modern, PropagateRequestCancellation: era == wire.Modern})
}

// OlderHandler serves NewServer over the SSE transport of 2024.
func OlderHandler(name string) http.Handler {
	server := NewServer(wire.Legacy, name)
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// Remote serves handler on loopback until the test ends, and returns its configuration.
func Remote(t testing.TB, handler http.Handler) capability.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		_ = server.Listener.Close()
		server.CloseClientConnections()
	})
	return capability.Server{Transport: capability.HTTP, URL: server.URL + "/mcp"}
}

// Kind is one way of serving NewServer.
type Kind struct {
	Name  string
	Serve func(t testing.TB, name string) capability.Server
}

// Kinds lists every era over every transport.
func Kinds() []Kind {
	kinds := []Kind{{"sse", func(t testing.TB, name string) capability.Server { return Remote(t, OlderHandler(name)) }}}
	for _, era := range Eras {
		kinds = append(kinds,
			Kind{"stdio " + era, func(t testing.TB, name string) capability.Server { return Stdio(t, era, name) }},
			Kind{"http " + era, func(t testing.TB, name string) capability.Server { return Remote(t, Handler(era, name)) }})
	}
	return kinds
}

// Connect returns the official client, speaking that revision to url until the test ends.
//
//nolint:staticcheck // deprecated features are relayed for as long as clients use them
func Connect(t testing.TB, url, era string, options *mcp.ClientOptions, roots ...*mcp.Root) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "mcptest", Version: "1"}, options)
	client.AddRoots(roots...)
	session, err := client.Connect(context.Background(), &mcp.StreamableClientTransport{Endpoint: url}, &mcp.ClientSessionOptions{ProtocolVersion: era})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// Text returns the text that a tool's result begins with.
func Text(result *mcp.CallToolResult) string {
	if result != nil && len(result.Content) > 0 {
		if content, ok := result.Content[0].(*mcp.TextContent); ok {
			return content.Text
		}
	}
	return ""
}

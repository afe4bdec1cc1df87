package mcptest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/wire"
)

// Client speaks to an endpoint in exact bytes, where the SDK would tidy them. Every request has the id 7.
type Client struct {
	URL          string
	Header       http.Header // sent with every request, and after the client's own
	Capabilities string      // of a modern client

	t   testing.TB
	era string
}

// Dial returns a client of that era. A legacy one has made its handshake, and can be asked for input.
func Dial(t testing.TB, url, era string) *Client {
	t.Helper()
	c := &Client{URL: url, Header: http.Header{}, Capabilities: "{}", t: t, era: era}
	if era != wire.Modern {
		response := c.Begin(t.Context(), wire.Initialize, `{"protocolVersion":"`+era+`","capabilities":{"elicitation":{}},"clientInfo":{"name":"raw","version":"1"}}`)
		response.Next()
		c.Header.Set(wire.HeaderSession, response.Header.Get(wire.HeaderSession))
	}
	c.Header.Set(wire.HeaderVersion, era)
	return c
}

// Response is an answer that is being read. Its Status is 0 if none came.
type Response struct {
	Status int
	Header http.Header

	body   io.Reader
	events *wire.EventReader
}

// Next returns the next message, or nil if there is none.
func (r *Response) Next() *wire.Message {
	var data []byte
	if r.events != nil {
		_, data, _ = r.events.Next()
	} else if r.body != nil {
		data, _ = io.ReadAll(r.body)
	}
	m, _ := wire.Parse(data)
	return m
}

// Send makes an HTTP request with exactly that body. The header "Host" sets the host.
func (c *Client) Send(ctx context.Context, method, body string, header http.Header) *Response {
	request, err := http.NewRequestWithContext(ctx, method, c.URL, strings.NewReader(body))
	if err != nil {
		c.t.Error(err)
		return &Response{}
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	maps.Copy(request.Header, header)
	maps.Copy(request.Header, c.Header)
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return &Response{}
	}
	c.t.Cleanup(func() { _ = response.Body.Close() })
	r := &Response{Status: response.StatusCode, Header: response.Header, body: response.Body}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		r.events = new(wire.EventReader)
		r.events.Reset(response.Body)
	}
	return r
}

// Begin makes a request as the client's era has it.
func (c *Client) Begin(ctx context.Context, method, params string) *Response {
	object, err := wire.ParseObject([]byte(params))
	if err != nil {
		c.t.Errorf("%s: %v", params, err)
	}
	header := http.Header{}
	if c.era == wire.Modern {
		object = object.WithMeta(object.Object("_meta").With(wire.MetaVersion, wire.Quote(c.era)).
			With(wire.MetaCapabilities, jsontext.Value(c.Capabilities)).With(wire.MetaClient, jsontext.Value(`{"name":"raw","version":"1"}`)))
		header.Set(wire.HeaderMethod, method)
		if subject, has := wire.Subject(method, object); has {
			header.Set(wire.HeaderName, wire.EncodeHeader(subject))
		}
	}
	return c.Send(ctx, http.MethodPost, string((&wire.Message{ID: []byte("7"), Method: method, Params: object}).Append(nil)), header)
}

// Request returns the reply to a request, or an empty message if none comes.
func (c *Client) Request(method, params string) *wire.Message {
	for response := c.Begin(c.t.Context(), method, params); ; {
		if m := response.Next(); m == nil {
			return &wire.Message{}
		} else if m.Method == "" {
			return m
		}
	}
}

// ToolParams returns the parameters of a call of one of NewServer's tools.
func ToolParams(tool, text string) string {
	return fmt.Sprintf(`{"name":%s,"arguments":{"text":%s}}`, wire.Quote(tool), wire.Quote(text))
}

// Call calls one of NewServer's tools, and returns what Said does.
func (c *Client) Call(tool, text string) string {
	return Said(c.Request(wire.CallTool, ToolParams(tool, text)))
}

// Said returns the text of a tool's result. That of a failed one follows
// "failed: ", and a protocol error's follows its code.
func Said(reply *wire.Message) string {
	if reply == nil {
		return "no reply"
	} else if reply.Error != nil {
		return fmt.Sprint(reply.Error.Code, " ", reply.Error.Message)
	}
	var text bytes.Buffer
	if reply.Result.Bool("isError") {
		text.WriteString("failed: ")
	}
	for _, content := range reply.Result.Array("content") {
		block, _ := wire.ParseObject(content)
		text.WriteString(block.Text("text"))
	}
	return text.String()
}

// List returns the given member of each item of a list.
func (c *Client) List(method, member string) []string {
	var values []string
	for _, item := range c.Request(method, `{}`).Result.Array(wire.ListMember(method)) {
		object, _ := wire.ParseObject(item)
		values = append(values, object.Text(member))
	}
	return values
}

package bridge_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/bridge"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// rig is a running station with the server "docs".
type rig struct {
	*station.Station
	t    *testing.T
	stop func()
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t}
	r.start(Config(t))
	_, err := r.Settings.OpenAt(t.Context(), Admin, FreePort(t))
	Must(t, err)
	_, err = r.Settings.SetAreas(t.Context(), Admin, true, capability.AreaConnectedActions)
	Must(t, err)
	_, err = r.Catalog.AddServer(t.Context(), Admin, catalog.NewServer{Name: "docs", Server: mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs"))})
	Must(t, err)
	_, err = r.Catalog.Approve(t.Context(), Admin, catalog.Approval{Ref: catalog.Ref{Kind: capability.MCP, Name: "docs"}})
	Must(t, err)
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) start(config station.Config) {
	claim, err := station.ClaimFolder(r.t.Context(), config.Data)
	Must(r.t, err)
	r.Station = Open(r.t, config)
	door := Endpoint(r.Station)
	Must(r.t, claim.Announce("127.0.0.1:1"))
	r.stop = func() {
		Must(r.t, claim.Release())
		door.Close()
		Must(r.t, r.Close())
	}
}

// client is the official one, behind a bridge.
type client struct {
	*mcp.ClientSession
	t                          *testing.T
	progress, changes, updates atomic.Int64
}

func (r *rig) connect(era string) *client {
	in, toBridge := io.Pipe()
	fromBridge, out := io.Pipe()
	data, ended := r.Data, make(chan error)
	go func() {
		ended <- bridge.Run(context.Background(), bridge.Config{In: in, Out: out, Patience: 10 * time.Millisecond,
			Locate: func(ctx context.Context) (string, error) { return station.EndpointURL(ctx, data, "", data) }})
	}()
	c := &client{t: r.t}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { c.progress.Add(1) },
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { c.changes.Add(1) },
		ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { c.updates.Add(1) },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"word": "please"}}, nil
		},
	}).Connect(r.t.Context(), &mcp.IOTransport{Reader: fromBridge, Writer: toBridge}, &mcp.ClientSessionOptions{ProtocolVersion: era})
	Must(r.t, err)
	r.t.Cleanup(func() {
		_ = c.Close()
		Must(r.t, <-ended)
	})
	return c
}

func (c *client) call(ctx context.Context, tool, text string) string {
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "docs__" + tool, Arguments: map[string]string{"text": text}, Meta: mcp.Meta{"progressToken": tool}})
	if err != nil {
		return err.Error()
	}
	return mcptest.Text(result)
}

func (c *client) expect(tool, text, want string) {
	c.t.Helper()
	if got := c.call(c.t.Context(), tool, text); !strings.Contains(got, want) {
		c.t.Fatalf("%s said %q, which lacks %q", tool, got, want)
	}
}

func (c *client) awaitHung(counts string) {
	c.t.Helper()
	Eventually(c.t, "hang counts "+counts, func() bool { return c.call(c.t.Context(), "hung", "") == counts })
}

func inEachEra(t *testing.T, test func(*testing.T, *rig, *client)) {
	for _, era := range mcptest.Eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			test(t, r, r.connect(era))
		})
	}
}

func TestCallsProgressQuestionsAndCancellingCross(t *testing.T) {
	inEachEra(t, func(t *testing.T, _ *rig, c *client) {
		c.expect("search", "naïve", "docs: naïve")
		c.expect("elicit", "The word?", "please")
		c.expect("progress", "", "done")
		Eventually(t, "progress is reported", func() bool { return c.progress.Load() == 2 })
		ctx, cancel := context.WithCancel(t.Context())
		go c.call(ctx, "hang", "")
		c.awaitHung("1 0")
		cancel()
		c.awaitHung("1 1")
	})
}

func TestTheClientOutlivesARestartAMoveAndTheSwitch(t *testing.T) {
	inEachEra(t, func(t *testing.T, r *rig, c *client) {
		Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://docs/readme"}))
		updated := func() {
			seen := c.updates.Load()
			Eventually(t, "an update arrives", func() bool { c.call(t.Context(), "touch", ""); return c.updates.Load() > seen })
		}
		updated()
		r.stop()
		c.expect("count", "", "Interlock is not running")
		seen := c.changes.Load()
		r.start(r.Config)
		c.expect("count", "", "1")
		Eventually(t, "the client is told to list again", func() bool { return c.changes.Load() > seen })
		updated()

		_, err := r.Settings.SetPort(t.Context(), Admin, FreePort(t))
		Must(t, err)
		c.expect("count", "", "2")
		_, err = r.Settings.SetAccess(t.Context(), Admin, false)
		Must(t, err)
		c.expect("count", "", "Agent access is off")
		_, err = r.Settings.SetAccess(t.Context(), Admin, true)
		Must(t, err)
		c.expect("count", "", "3")
	})
}

// pipe runs a bridge to its input's end, and returns its output.
func pipe(t *testing.T, locate func(context.Context) (string, error), input string) string {
	t.Helper()
	var out bytes.Buffer
	Must(t, bridge.Run(t.Context(), bridge.Config{In: strings.NewReader(input), Out: &out, Locate: locate, Patience: time.Minute}))
	return out.String()
}

const countCall = `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"docs__count"}}`

func TestALostCallIsNotRepeated(t *testing.T) {
	var calls atomic.Int64
	dying := mcptest.Remote(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		calls.Add(1)
		panic(http.ErrAbortHandler)
	}))
	out := pipe(t, func(context.Context) (string, error) { return dying.URL + "?project=key", nil }, countCall)
	if calls.Load() != 1 || !strings.Contains(out, "may have been carried out") || strings.Contains(out, "key") {
		t.Errorf("after %d calls the client got %s", calls.Load(), out)
	}
}

func TestARequestWaitsForAStationThatRestarts(t *testing.T) {
	r := newRig(t)
	var attempts atomic.Int64
	out := pipe(t, func(context.Context) (string, error) {
		if attempts.Add(1) == 2 {
			return "", fault.New(fault.Unavailable, "It is restarting.")
		}
		return r.Settings.View().Access.URL(), nil
	}, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`+"\n"+countCall)
	if !strings.Contains(out, `"text":"1"`) {
		t.Errorf("got %s", out)
	}
}

func TestTheFolderOrTheNameSelectsTheProject(t *testing.T) {
	r := newRig(t)
	project, err := r.Settings.AddProject(t.Context(), Admin, "app", r.Machine.Home)
	Must(t, err)
	in := func(name, dir string) func(context.Context) (string, error) {
		return func(ctx context.Context) (string, error) { return station.EndpointURL(ctx, r.Data, name, dir) }
	}
	for _, c := range []struct{ name, dir, want string }{{"", r.Machine.Home, project.ID}, {"", r.Data, ""}, {"app", r.Data, project.ID}} {
		out := pipe(t, in(c.name, c.dir), "\r\n"+countCall+"\r\n")
		page, err := r.Journal.Query(t.Context(), journal.Filter{Kind: journal.KindCall, Limit: 1})
		Must(t, err)
		if !strings.Contains(out, `"id":9007199254740993,"result"`) || page.Entries[0].Project != c.want {
			t.Errorf("%+v: got %s in the project %q", c, out, page.Entries[0].Project)
		}
	}
	for input, want := range map[string]string{countCall: "There is no project", "{": "not JSON"} {
		if out := pipe(t, in("gone", r.Machine.Home), input); !strings.Contains(out, want) {
			t.Errorf("%s: got %s", input, out)
		}
	}
	if out := pipe(t, in("", r.Data), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","name":"b"}}`); !strings.Contains(out, `"id":1,"error"`) || !strings.Contains(out, "repeats a key") {
		t.Errorf("a repeated key got %s", out)
	}
}

package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/routine"
	"interlock/internal/wire"
)

const (
	maxPages = 1000
	// listAge is how long a list is believed of a server that has announced no change.
	listAge     = time.Minute
	listTimeout = time.Minute
)

// Listing is a server's tools at one moment. Nobody changes it.
type Listing struct {
	Tools    []capability.Tool // each name once, in the server's order
	Warnings []string          // what was wrong with the list

	digests map[string]capability.Digest
	mirrors map[string]wire.Mirrors
}

// Digest returns the identity of the named tool, or "" if the server has none.
func (l *Listing) Digest(tool string) capability.Digest { return l.digests[tool] }

// Tools returns the server's present tools, starting it if need be.
func (s *Server) Tools(ctx context.Context) (listing *Listing, err error) {
	err = s.use(ctx, func(c *conn) error {
		listing, err = c.tools(ctx)
		return err
	})
	return listing, err
}

// List returns every item of ListPrompts, ListResources or ListTemplates,
// starting the server if need be. Nobody changes the slice.
func (s *Server) List(ctx context.Context, method string) (items []jsontext.Value, err error) {
	err = s.use(ctx, func(c *conn) error {
		read, err := c.list(ctx, method)
		if err == nil {
			items = read.items
		}
		return err
	})
	return items, err
}

// lists holds the latest reading of each list.
type lists struct {
	mu       sync.Mutex
	readings map[string]*reading
	tools    *Listing // the latest that was reported
}

// reading is one list, read once for everybody who wants it.
type reading struct {
	began   time.Time
	done    chan struct{}
	stale   bool // guarded by lists.mu
	items   []jsontext.Value
	listing *Listing // of tools only
	err     error
}

func (c *conn) tools(ctx context.Context) (*Listing, error) {
	read, err := c.list(ctx, wire.ListTools)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return nil, failed("The server refused to list its tools: %.300s", refusal.Message)
	} else if err != nil {
		return nil, err
	}
	return read.listing, nil
}

func (c *conn) list(ctx context.Context, method string) (*reading, error) {
	for {
		c.lists.mu.Lock()
		r := c.lists.readings[method]
		if r == nil || r.finished() && (r.stale || r.err != nil || time.Since(r.began) > listAge) {
			r = c.startReading(method)
		}
		stale := r.stale
		c.lists.mu.Unlock()
		if !r.finished() {
			select {
			case <-r.done:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
		if !stale {
			return r, r.err
		}
	}
}

func (r *reading) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// startReading goes on when its first reader gives up. The caller holds lists.mu.
func (c *conn) startReading(method string) *reading {
	r := &reading{began: time.Now(), done: make(chan struct{})}
	if c.lists.readings == nil {
		c.lists.readings = map[string]*reading{}
	}
	c.lists.readings[method] = r
	go func() {
		defer close(r.done)
		ctx, cancel := context.WithTimeoutCause(context.Background(), listTimeout, failed("The server did not answer %s within a minute.", method))
		defer cancel()
		var warnings []string
		if r.items, warnings, r.err = c.readPages(ctx, method); r.err == nil && method == wire.ListTools {
			r.listing, r.items = c.noteTools(r.items, warnings), nil
		}
	}()
	return r
}

func (c *conn) readPages(ctx context.Context, method string) (items []jsontext.Value, warnings []string, err error) {
	offers := c.info.Offers
	if method == wire.ListPrompts && !offers.Prompts || (method == wire.ListResources || method == wire.ListTemplates) && !offers.Resources {
		return nil, nil, nil
	}
	seen, params, size := map[string]bool{}, wire.Object{}, 0
	for range maxPages {
		page, err := c.request(ctx, method, params)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && (refusal.Code == wire.CodeUnknownMethod || method == wire.ListTools && !offers.Tools) {
			return items, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		if size += len(page.Get(wire.ListMember(method))); size > wire.MaxMessage {
			return nil, nil, failed("The server's answer to %s is larger than the limit of 64 MiB.", method)
		}
		items = append(items, page.Array(wire.ListMember(method))...)
		cursor := page.Text("nextCursor")
		if cursor == "" {
			return items, nil, nil
		}
		if seen[cursor] {
			return items, []string{"The server repeated a cursor, so its list may be incomplete."}, nil
		}
		seen[cursor], params = true, wire.Object{{Name: "cursor", Value: page.Get("nextCursor")}}
	}
	return items, []string{fmt.Sprintf("The server's list has more than %d pages; the rest was not read.", maxPages)}, nil
}

// noteTools identifies the tools, and reports them if they differ from the last.
func (c *conn) noteTools(definitions []jsontext.Value, warnings []string) *Listing {
	listing := &Listing{Warnings: warnings, digests: map[string]capability.Digest{}, mirrors: map[string]wire.Mirrors{}}
	for _, definition := range definitions {
		if err := listing.add(definition, c.modern() && c.tree == nil); err != nil && len(listing.Warnings) < 20 {
			listing.Warnings = append(listing.Warnings, c.server.redact(fmt.Sprintf("A tool was left out: %.300v.", err)))
		}
	}
	c.lists.mu.Lock()
	last := c.lists.tools
	same := last != nil && slices.EqualFunc(last.Tools, listing.Tools, func(a, b capability.Tool) bool { return a.Digest == b.Digest })
	if same {
		listing = last
	}
	c.lists.tools = listing
	c.lists.mu.Unlock()
	if !same {
		c.server.announce(c, Event{Listing: listing})
	}
	return listing
}

func (l *Listing) add(definition jsontext.Value, mirrored bool) error {
	tool, err := capability.ParseTool(definition)
	if err != nil {
		return err
	}
	if first, repeated := l.digests[tool.Name]; repeated {
		if first == tool.Digest {
			return nil
		}
		return fmt.Errorf("%q has a second, different definition", tool.Name)
	}
	if mirrored {
		object, _ := wire.ParseObject(definition) // ParseTool has read it
		mirrors, err := wire.ParseMirrors(object)
		if err != nil {
			return fmt.Errorf("%q: %w", tool.Name, err)
		}
		if mirrors != nil {
			l.mirrors[tool.Name] = mirrors
		}
	}
	l.Tools, l.digests[tool.Name] = append(l.Tools, tool), tool.Digest
	return nil
}

// listChanged makes every later use of the list read it again.
func (c *conn) listChanged(notification string) {
	methods := []string{wire.ListResources, wire.ListTemplates}
	switch notification {
	case wire.ToolsChanged:
		methods = []string{wire.ListTools}
	case wire.PromptsChanged:
		methods = []string{wire.ListPrompts}
	}
	reread := false
	c.lists.mu.Lock()
	for _, method := range methods {
		if r := c.lists.readings[method]; r != nil && !r.stale {
			r.stale, reread = true, method == wire.ListTools
		}
	}
	c.lists.mu.Unlock()
	if reread {
		// Changed tools are reported without waiting for a call. The pause
		// tames a server that announces a change whenever it is listed.
		go func() {
			if routine.Sleep(c.ctx, roundPause) {
				_, _ = c.tools(c.ctx)
			}
		}()
	}
	c.server.announce(c, Event{Changed: notification})
}

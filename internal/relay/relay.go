// Package relay puts the approved servers behind the endpoint. Whatever a client
// asks of one passes the gate, and is otherwise left as it was written.
package relay

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fleet"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/upstream"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

// Config is what a relay stands on.
type Config struct {
	Settings *settings.Settings
	Journal  *journal.Journal
	Vault    *vault.Vault
	Gate     *gate.Gate
	Catalog  *catalog.Catalog
	Pool     *upstream.Pool
	Fleet    *fleet.Fleet // nil in a hook's process
	// Reserved reports whether one of Interlock's own tools has that name.
	Reserved func(name string) bool
}

// Relay is the wire.Service of the connected servers.
type Relay struct {
	Config
	index atomic.Pointer[index]

	mu       sync.Mutex
	watchers []*func(string)
}

// New returns a relay that follows the catalog. It starts no server before its first use.
func New(config Config) *Relay {
	r := &Relay{Config: config}
	r.index.Store(r.newIndex(nil))
	if r.Fleet != nil {
		askTrial.Handle(r.Fleet, r.testForStation)
	}
	r.Catalog.Subscribe(r.follow)
	r.Pool.Watch(func(event upstream.Event) {
		if event.Changed != "" {
			r.announce(event.Changed)
		}
	})
	r.follow()
	return r
}

// follow makes the catalog's approved servers the only ones that can run.
func (r *Relay) follow() {
	previous := r.index.Load().servers
	var servers []*server
	var keep []*upstream.Server
	for _, approved := range r.Catalog.Connected().Servers {
		s := &server{Server: approved}
		if i := slices.IndexFunc(previous, func(s *server) bool { return s.Server == approved }); i >= 0 {
			s = previous[i]
		} else {
			s.process = r.Pool.Server(approved.Spec)
		}
		servers, keep = append(servers, s), append(keep, s.process)
	}
	r.index.Store(r.newIndex(servers))
	r.Pool.Retain(keep)
	for _, notification := range wire.ListChanges {
		r.announce(notification)
	}
}

// Suspend stops the servers.
func (r *Relay) Suspend() { r.Pool.StopAll() }

// Watch calls changed whenever a list may have changed.
func (r *Relay) Watch(changed func(notification string)) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchers = append(r.watchers, &changed)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.watchers = slices.DeleteFunc(r.watchers, func(w *func(string)) bool { return w == &changed })
	}
}

func (r *Relay) announce(notification string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, watcher := range r.watchers {
		(*watcher)(notification)
	}
}

// Area returns the area that a request belongs to.
func (r *Relay) Area(request *wire.Request) capability.AreaID {
	switch {
	case wire.ListMember(request.Method) != "":
		return "" // a closed area's lists are empty, not refused
	case request.Method != wire.CallTool:
		return capability.AreaConnectedReads
	}
	if t := r.index.Load().tools().byName[request.Params.Text("name")]; t != nil {
		return t.area
	}
	return ""
}

// Handle answers a client's request.
func (r *Relay) Handle(ctx context.Context, request *wire.Request) (wire.Object, error) {
	result, err := r.handle(ctx, request)
	return withhold(result, r.Vault), err
}

func (r *Relay) handle(ctx context.Context, request *wire.Request) (wire.Object, error) {
	switch request.Method {
	case wire.CallTool:
		return r.callTool(ctx, request)
	case wire.GetPrompt:
		return r.getPrompt(ctx, request)
	case wire.ReadResource:
		return r.readResource(ctx, request)
	case wire.Complete:
		return r.complete(ctx, request)
	}
	return r.list(ctx, request), nil
}

package relay

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

// listPatience is how long a list of prompts or resources waits for any one
// server. Clients are told when a late server's part has come.
const listPatience = 2 * time.Second

// item is one prompt, resource or template of a server.
type item struct {
	offer      // own is a prompt's name, or else the URI
	definition wire.Object
	exposed    string
}

// key returns the member that identifies the items of a list.
func key(method string) string {
	switch method {
	case wire.ListPrompts:
		return "name"
	case wire.ListTemplates:
		return "uriTemplate"
	}
	return "uri"
}

// use returns the method that uses the items of a list, by which rules can name them.
func use(method string) string {
	if method == wire.ListPrompts {
		return wire.GetPrompt
	}
	return wire.ReadResource
}

// readable returns the servers whose items of that list the caller may see.
func (r *Relay) readable(caller wire.Caller, method string) []*server {
	view := r.Settings.View()
	return slices.DeleteFunc(slices.Clone(r.index.Load().servers), func(s *server) bool { return !s.shows(view, caller.Project, method) })
}

// shows reports whether a caller of that project may see the server's items of that list.
func (s *server) shows(view *settings.View, project, method string) bool {
	offers := s.Info.Offers.Resources
	if method == wire.ListPrompts {
		offers = s.Info.Offers.Prompts
	}
	return offers && s.serves(project) && view.Access.Opens(capability.AreaConnectedReads) &&
		view.Stack(project).Decide(s.subject(use(method))).Decision != policy.Deny && s.Changed() == ""
}

// gather asks the servers at once, and leaves out those that fail or are late.
// With waitForAll, none is late.
func (r *Relay) gather(ctx context.Context, caller wire.Caller, servers []*server, method string, waitForAll bool) []item {
	if !waitForAll {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listPatience)
		defer cancel()
	}
	parts := make([]chan []jsontext.Value, len(servers))
	for i, s := range servers {
		parts[i] = make(chan []jsontext.Value, 1)
		if s.late.Load() > 0 && !waitForAll || ctx.Err() != nil { // a cancelled request starts nothing
			close(parts[i])
			continue
		}
		go func() { parts[i] <- r.fetch(s.inEraOf(ctx, caller), s, method) }()
	}
	var items []item
	for i, s := range servers {
		seen := map[string]bool{"": true}
		for _, raw := range <-parts[i] {
			definition, _ := wire.ParseObject(raw) // what is no object has no name
			if own := definition.Text(key(method)); !seen[own] {
				seen[own], items = true, append(items, item{offer: offer{s, own}, definition: definition})
			}
		}
	}
	return items
}

// search looks among the servers that answer in time. Only if that finds
// nothing does it wait for the late ones, one of which may be starting.
func search(servers []*server, look func(waitForAll bool) offer) (offer, bool) {
	found := look(len(servers) == 1)
	if found.server == nil && slices.ContainsFunc(servers, func(s *server) bool { return s.late.Load() > 0 }) {
		found = look(true)
	}
	return found, found.server != nil
}

// fetch returns nothing for a server that fails: its card says why.
func (r *Relay) fetch(ctx context.Context, s *server, method string) []jsontext.Value {
	listed := make(chan []jsontext.Value, 1)
	go func() {
		items, _ := s.process.List(context.WithoutCancel(ctx), method) // starting and listing have limits of their own
		listed <- items
	}()
	select {
	case items := <-listed:
		return items
	case <-ctx.Done():
	}
	s.late.Add(1)
	go func() {
		<-listed
		if s.late.Add(-1) == 0 && s.process.Status().State == upstream.Running {
			r.announce(wire.PromptsChanged)
			r.announce(wire.ResourcesChanged)
		}
	}()
	return nil
}

// list answers ListPrompts, ListResources and ListTemplates.
func (r *Relay) list(ctx context.Context, request *wire.Request) wire.Object {
	method := request.Method
	items := r.gather(ctx, request.Caller, r.readable(request.Caller, method), method, false)
	if method == wire.ListPrompts {
		namePrompts(items)
	} else {
		nameResources(items)
	}
	definitions := make([]jsontext.Value, 0, len(items))
	for _, each := range items {
		if each.exposed != "" {
			definitions = append(definitions, each.definition.With(key(method), wire.Quote(each.exposed)).Encode())
		}
	}
	return wire.Object{{Name: wire.ListMember(method), Value: wire.Array(definitions)}}
}

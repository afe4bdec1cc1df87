package relay

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/wire"
)

// aliasScheme marks a URI that an earlier server has too: interlock://SERVER/URI.
const aliasScheme = "interlock://"

// nameResources leaves URIs as they are, since results refer to them, unless two servers have the same.
func nameResources(items []item) {
	taken := map[string]bool{}
	for i, each := range items {
		if items[i].exposed = each.own; taken[each.own] || strings.HasPrefix(each.own, aliasScheme) {
			items[i].exposed = aliasScheme + each.server.Name + "/" + each.own
		}
		taken[each.own] = true
	}
}

// findResource returns the server that a URI or a template belongs to.
func (r *Relay) findResource(ctx context.Context, caller wire.Caller, uri string) (offer, bool) {
	servers := r.readable(caller, wire.ListResources)
	if rest, aliased := strings.CutPrefix(uri, aliasScheme); aliased {
		name, own, _ := strings.Cut(rest, "/")
		servers, uri = slices.DeleteFunc(servers, func(s *server) bool { return s.Name != name }), own
	}
	if len(servers) == 1 {
		return offer{servers[0], uri}, true
	}
	return search(servers, func(waitForAll bool) offer {
		listed := r.gather(ctx, caller, servers, wire.ListResources, waitForAll)
		if i := slices.IndexFunc(listed, func(each item) bool { return each.own == uri }); i >= 0 {
			return listed[i].offer
		}
		templates := r.gather(ctx, caller, servers, wire.ListTemplates, waitForAll)
		return offer{cmp.Or(longestTemplate(templates, uri), soleUserOfScheme(append(listed, templates...), uri)), uri}
	})
}

// longestTemplate compares what precedes each template's first variable.
func longestTemplate(templates []item, uri string) (owner *server) {
	longest := 0
	for _, template := range templates {
		if literal, _, _ := strings.Cut(template.own, "{"); len(literal) > longest && strings.HasPrefix(uri, literal) {
			owner, longest = template.server, len(literal)
		}
	}
	return owner
}

// soleUserOfScheme places a resource that only a tool's result has named.
func soleUserOfScheme(items []item, uri string) (owner *server) {
	scheme, _, _ := strings.Cut(uri, ":")
	for _, each := range items {
		if !strings.HasPrefix(each.own, scheme+":") {
			continue
		}
		if owner != nil && owner != each.server {
			return nil
		}
		owner = each.server
	}
	return owner
}

func unknownResource(uri string) *wire.Error {
	unknown := wire.Errorf(wire.CodeUnknownResource, "Resource not found")
	unknown.Data = wire.Object{{Name: "uri", Value: wire.Quote(uri)}}.Encode()
	return unknown
}

func (r *Relay) readResource(ctx context.Context, request *wire.Request) (wire.Object, error) {
	uri := request.Params.Text("uri")
	resource, ok := r.findResource(ctx, request.Caller, uri)
	if !ok {
		return nil, r.absent(ctx, r.readAction(nil, request.Caller, request.Method, request.Params), notListed, unknownResource(uri))
	}
	return r.read(ctx, resource.server, request, request.Params.With("uri", wire.Quote(resource.own)))
}

// Subscribe passes the gate once. An update then reaches the client only while it may still see the resource.
func (r *Relay) Subscribe(ctx context.Context, caller wire.Caller, uri string, updated func(wire.Object)) (stop func(), err error) {
	params := wire.Object{{Name: "uri", Value: wire.Quote(uri)}}
	resource, ok := r.findResource(ctx, caller, uri)
	if !ok {
		return nil, r.absent(ctx, r.readAction(nil, caller, wire.Subscribe, params), notListed, unknownResource(uri))
	}
	s := resource.server
	ticket, err := r.Gate.Begin(ctx, r.readAction(s, caller, wire.Subscribe, params))
	if err != nil {
		return nil, err
	}
	alias := strings.TrimSuffix(uri, resource.own)
	stop, err = s.process.Subscribe(s.inEraOf(ctx, caller), resource.own, func(update wire.Object) {
		if slices.ContainsFunc(r.readable(caller, wire.ListResources), func(now *server) bool { return now.process == s.process }) {
			updated(update.With("uri", wire.Quote(alias+update.Text("uri"))))
		}
	})
	ticket.Finish(outcome(nil, err))
	return stop, r.explain(s, err)
}

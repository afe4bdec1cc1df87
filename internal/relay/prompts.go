package relay

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/upstream"
	"interlock/internal/wire"
)

const notListed = "No approved server lists it for this caller: it does not exist, its area is closed, or a rule denies it."

func namePrompts(items []item) {
	offers := make([]offer, len(items))
	for i, each := range items {
		offers[i] = each.offer
	}
	for i, name := range assignNames(offers, func(string) bool { return false }) {
		items[i].exposed = name
	}
}

// findPrompt asks only the servers that could have a prompt of that name.
func (r *Relay) findPrompt(ctx context.Context, caller wire.Caller, name string) (offer, bool) {
	servers := slices.DeleteFunc(r.readable(caller, wire.ListPrompts), func(s *server) bool {
		return !s.NoPrefix && !strings.HasPrefix(name, s.Name+separator) && !strings.HasPrefix(name, stem(s.Name)+separator)
	})
	return search(servers, func(waitForAll bool) offer {
		items := r.gather(ctx, caller, servers, wire.ListPrompts, waitForAll)
		namePrompts(items)
		if i := slices.IndexFunc(items, func(each item) bool { return each.exposed == name }); i >= 0 {
			return items[i].offer
		}
		return offer{}
	})
}

// readAction describes a request that is not a tool's. Rules name it by its method.
func (r *Relay) readAction(s *server, caller wire.Caller, method string, params wire.Object) gate.Action {
	action := gate.Action{Name: method}
	if s != nil {
		action = r.action(s, s.Name+" "+method, method, capability.AreaConnectedReads, nil)
	}
	action.Caller, action.Arguments = Origin(caller), params.Without("_meta").Encode()
	return action
}

// read forwards a request that is not a tool's, with the parameters as its server knows them.
func (r *Relay) read(ctx context.Context, s *server, request *wire.Request, params wire.Object) (wire.Object, error) {
	action := r.readAction(s, request.Caller, request.Method, params)
	return r.forward(ctx, s, action, request, &upstream.Call{Method: request.Method, Params: params})
}

func unknownPrompt(name string) *wire.Error {
	return wire.Errorf(wire.CodeInvalidParams, "Unknown prompt: %.128s", name)
}

func (r *Relay) getPrompt(ctx context.Context, request *wire.Request) (wire.Object, error) {
	name := request.Params.Text("name")
	prompt, ok := r.findPrompt(ctx, request.Caller, name)
	if !ok {
		return nil, r.absent(ctx, r.readAction(nil, request.Caller, request.Method, request.Params), notListed, unknownPrompt(name))
	}
	return r.read(ctx, prompt.server, request, request.Params.With("name", wire.Quote(prompt.own)))
}

// complete offers nothing where it would take a person's answer, since clients ask at every keystroke.
func (r *Relay) complete(ctx context.Context, request *wire.Request) (wire.Object, error) {
	ref := request.Params.Object("ref")
	member, find := "uri", r.findResource
	if ref.Text("type") == "ref/prompt" {
		member, find = "name", r.findPrompt
	}
	found, ok := find(ctx, request.Caller, ref.Text(member))
	if !ok {
		return nil, wire.Errorf(wire.CodeInvalidParams, "There is nothing to complete under the name %.128q.", ref.Text(member))
	}
	verdict := r.Settings.View().Stack(request.Caller.Project).Decide(found.server.subject(wire.Complete))
	if !found.server.Info.Offers.Completions || verdict.Decision != policy.Allow {
		return wire.Object{{Name: "completion", Value: jsontext.Value(`{"values":[]}`)}}, nil
	}
	return r.read(ctx, found.server, request, request.Params.With("ref", ref.With(member, wire.Quote(found.own)).Encode()))
}

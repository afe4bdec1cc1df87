package endpoint

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/wire"
)

func (l *listener) postModern(w http.ResponseWriter, r *http.Request, m *wire.Message, meta wire.Object, caller wire.Caller) {
	if refusal := checkModern(r.Header, m, meta); refusal != nil {
		fail(w, http.StatusBadRequest, m, refusal)
		return
	}
	if !m.IsRequest() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	caller.Modern, caller.Client = true, clientName(meta.Object(wire.MetaClient))
	this := &leg{
		response: newResponse(w, r), connection: r.Context(),
		abilities:     wire.ParseAbilities(meta.Object(wire.MetaCapabilities)),
		level:         wire.LogLevel(meta.Text(wire.MetaLogLevel)),
		progressToken: meta.Get("progressToken"),
	}
	var result wire.Object
	var failure *wire.Error
	switch {
	case served(m.Method):
		params := m.Params.WithMeta(meta.Without(wire.MetaVersion, wire.MetaCapabilities, wire.MetaClient, wire.MetaLogLevel))
		result, failure = l.callModern(&call{Request: wire.Request{Method: m.Method, Params: params, Caller: caller, Header: r.Header}}, this)
	case m.Method == wire.Discover:
		result = wire.Object{{Name: "supportedVersions", Value: versions()}, {Name: "capabilities", Value: jsontext.Value(capabilities)}}
		result = l.withInstructions(caller, result)
	case m.Method == wire.Listen:
		result, failure = l.listen(r, m, caller, this.response)
	default:
		this.response.finish(http.StatusNotFound, &wire.Message{ID: m.ID, Error: unknownMethod(m.Method)})
		return
	}
	if failure == nil {
		this.response.finish(http.StatusOK, &wire.Message{ID: m.ID, Result: modernResult(m.Method, result)})
		return
	}
	status := http.StatusOK
	switch failure.Code {
	case wire.CodeUnknownResource:
		failure = &wire.Error{Code: wire.CodeInvalidParams, Message: failure.Message, Data: failure.Data}
	case wire.CodeHeaderMismatch, wire.CodeMissingCapability:
		status = http.StatusBadRequest
	}
	this.response.finish(status, &wire.Message{ID: m.ID, Error: failure})
}

func versions() jsontext.Value {
	quoted := make([]jsontext.Value, len(wire.Versions))
	for i, version := range wire.Versions {
		quoted[i] = wire.Quote(version)
	}
	return wire.Array(quoted)
}

// checkModern returns an error unless the message describes its client, and its headers agree with it.
func checkModern(header http.Header, m *wire.Message, meta wire.Object) *wire.Error {
	version, _ := wire.HeaderText(header, wire.HeaderVersion)
	claimed := meta.Text(wire.MetaVersion)
	switch {
	case claimed != "" && claimed != version:
		return wire.Errorf(wire.CodeHeaderMismatch, "The MCP-Protocol-Version header must repeat the version in _meta.")
	case version != wire.Modern:
		refusal := wire.Errorf(wire.CodeUnsupportedVersion, "Interlock does not speak the protocol revision %.40q in this way.", version)
		refusal.Data = wire.Object{{Name: "supported", Value: versions()}, {Name: "requested", Value: wire.Quote(version)}}.Encode()
		return refusal
	case !m.IsRequest():
		return nil
	case claimed == "" || meta.Get(wire.MetaCapabilities).Kind() != '{':
		return wire.Errorf(wire.CodeInvalidParams, "_meta must hold %s and %s.", wire.MetaVersion, wire.MetaCapabilities)
	case meta.Get(wire.MetaLogLevel) != nil && !wire.LogLevel(meta.Text(wire.MetaLogLevel)).Valid():
		return wire.Errorf(wire.CodeInvalidParams, "There is no such log level.")
	}
	if method := header[wire.HeaderMethod]; len(method) != 1 || method[0] != m.Method {
		return wire.Errorf(wire.CodeHeaderMismatch, "The Mcp-Method header must repeat the request's method.")
	}
	if subject, has := wire.Subject(m.Method, m.Params); has && subject != "" {
		if name, _ := wire.HeaderText(header, wire.HeaderName); name != subject {
			return wire.Errorf(wire.CodeHeaderMismatch, "The Mcp-Name header must repeat the name or URI in the request.")
		}
	}
	return nil
}

// modernResult adds what the era requires. Nothing may be cached, since a
// switch or a rule can withdraw it at any moment.
func modernResult(method string, result wire.Object) wire.Object {
	if result.Get("resultType") == nil {
		result = result.With("resultType", jsontext.Value(`"complete"`))
		if method == wire.Discover || method == wire.ReadResource || wire.ListMember(method) != "" {
			result = result.With("ttlMs", jsontext.Value("0")).With("cacheScope", jsontext.Value(`"private"`))
		}
	}
	return result.WithMeta(result.Object("_meta").With(wire.MetaServer, wire.Identity()))
}

// listen serves a modern client's stream of notifications.
func (l *listener) listen(r *http.Request, m *wire.Message, caller wire.Caller, res *response) (wire.Object, *wire.Error) {
	filter := m.Params.Object("notifications")
	uris := filter.Array("resourceSubscriptions")
	switch {
	case filter == nil:
		return nil, wire.Errorf(wire.CodeInvalidParams, "%s must say which notifications it is for.", wire.Listen)
	case len(uris) > maxSubscriptions:
		return nil, errTooManySubscriptions
	case !res.canStream:
		return nil, errMustStream
	}
	var wants []string
	var granted wire.Object
	for i, name := range wire.ListFilters {
		if filter.Bool(name) {
			wants, granted = append(wants, wire.ListChanges[i]), granted.With(name, filter.Get(name))
		}
	}
	opened := l.streams.add(r, wants)
	if opened == nil {
		return nil, errTooManyStreams
	}
	defer l.streams.remove(opened)
	if subscribed := l.subscribeAll(opened, caller, uris); subscribed != nil {
		granted = granted.With("resourceSubscriptions", wire.Array(subscribed))
	}
	tag := func(params wire.Object) wire.Object {
		return params.WithMeta(params.Object("_meta").With(wire.MetaSubscription, m.ID))
	}
	res.send(&wire.Message{Method: wire.Acknowledged, Params: tag(wire.Object{{Name: "notifications", Value: granted.Encode()}})})
	l.pump(opened, res, func(m *wire.Message) *wire.Message { return &wire.Message{Method: m.Method, Params: tag(m.Params)} })
	return tag(nil), nil
}

// subscribeAll returns the URIs whose updates the stream will get for as long as it lasts.
func (e *Endpoint) subscribeAll(s *stream, caller wire.Caller, uris []jsontext.Value) (subscribed []jsontext.Value) {
	for _, uri := range uris {
		if stop, refusal := e.subscribe(s.ctx, caller, wire.Unquote(uri), s.push); refusal == nil {
			context.AfterFunc(s.ctx, stop)
			subscribed = append(subscribed, uri)
		}
	}
	return subscribed
}

package endpoint

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/journal"
	"interlock/internal/loopback"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/wire"
)

const maxRequest = 16 << 20

// ServeHTTP turns away what is not local before it looks at anything else.
func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if header, value := foreign(r); header != "" {
		l.refuse(w, header+" not local", fmt.Sprintf("%s: %.200q", header, value),
			"Interlock's endpoint serves only this computer, and this request's "+header+" is not local.")
		return
	}
	if r.URL.Path != "/mcp" && r.URL.Path != "/mcp/" {
		fail(w, http.StatusNotFound, nil, wire.Errorf(wire.CodeInvalidRequest, "Interlock's endpoint is at /mcp."))
		return
	}
	project, ok := l.project(r)
	if !ok {
		l.refuse(w, "Unknown project key", "", "The URL's project key belongs to no project. Copy the project's URL again.")
		return
	}
	from := wire.Caller{Project: project}
	if tokens := r.Header[provider.ExecutionHeader]; len(tokens) > 0 {
		if from, ok = l.service.Execution(tokens[0]); !ok {
			l.refuse(w, "Unknown execution", "", "The request's token belongs to no Task's run. The run may have ended.")
			return
		}
	}
	switch r.Method {
	case http.MethodPost:
		l.post(w, r, from)
	case http.MethodGet:
		l.get(w, r)
	case http.MethodDelete:
		l.delete(w, r)
	default:
		notAllowed(w)
	}
}

// foreign returns the header that shows a request not to be local, if one does.
func foreign(r *http.Request) (header, value string) {
	if !loopback.IsHost(r.Host) {
		return "Host", r.Host
	}
	for _, origin := range r.Header["Origin"] {
		scheme, host, _ := strings.Cut(origin, "://")
		if scheme != "http" && scheme != "https" || !loopback.IsHost(host) {
			return "Origin", origin
		}
	}
	return "", ""
}

func (e *Endpoint) refuse(w http.ResponseWriter, name, preview, reason string) {
	e.refusals.Record(journal.Event{
		Area: journal.AreaAgent, Kind: journal.KindRefusal, Name: name, Preview: preview,
		Caller: journal.Caller{Route: journal.RouteEndpoint}, Decision: policy.Deny, Reason: reason,
	})
	fail(w, http.StatusForbidden, nil, wire.Errorf(wire.CodeInvalidRequest, "%s", reason))
}

// project returns the id that the URL's key selects. A wrong key never falls
// back to the station's policy, which may be the looser one.
func (e *Endpoint) project(r *http.Request) (id string, ok bool) {
	if r.URL.RawQuery == "" {
		return "", true
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	keys := query["project"]
	if err != nil || len(keys) != 1 {
		return "", err == nil && len(keys) == 0
	}
	if project := e.settings.View().ProjectByKey(keys[0]); project != nil {
		return project.ID, true
	}
	return "", false
}

func notAllowed(w http.ResponseWriter) {
	w.Header().Set("Allow", "POST, GET, DELETE")
	fail(w, http.StatusMethodNotAllowed, nil, wire.Errorf(wire.CodeInvalidRequest,
		"This is Interlock's MCP endpoint. Give its URL to an MCP client; GET and DELETE need a session."))
}

func (l *listener) post(w http.ResponseWriter, r *http.Request, from wire.Caller) {
	if media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); !strings.EqualFold(strings.TrimSpace(media), "application/json") {
		fail(w, http.StatusUnsupportedMediaType, nil, wire.Errorf(wire.CodeInvalidRequest, "The Content-Type must be application/json."))
		return
	}
	body, err := readBody(r)
	if r.ContentLength > maxRequest || len(body) > maxRequest {
		refuseTooLarge(w, r)
		return
	} else if err != nil {
		fail(w, http.StatusBadRequest, nil, wire.Errorf(wire.CodeParse, "The request was cut short."))
		return
	}
	if jsontext.Value(body).Kind() == '[' {
		l.postBatch(w, r, body, from)
		return
	}
	m, refusal := wire.ParseStrict(body)
	if refusal != nil {
		fail(w, http.StatusBadRequest, m, refusal)
		return
	}
	meta := m.Params.Object("_meta")
	version := r.Header.Get(wire.HeaderVersion)
	if meta.Get(wire.MetaVersion) != nil || version != "" && !wire.IsLegacy(version) && (version == wire.Modern || m.Method != wire.Initialize) {
		l.postModern(w, r, m, meta, from)
	} else {
		l.postLegacy(w, r, m, from)
	}
}

// refuseTooLarge answers at once, then reads on for a while: closing on a client
// that is still sending would reset the connection before it has seen why.
func refuseTooLarge(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	fail(w, http.StatusRequestEntityTooLarge, nil, wire.Errorf(wire.CodeInvalidRequest, "The request is larger than the limit of 16 MiB."))
	_, _ = control.Flush(), control.SetReadDeadline(time.Now().Add(5*time.Second))
	_, _ = io.Copy(io.Discard, r.Body)
}

// readBody reads no more than shows that the request is too large.
func readBody(r *http.Request) ([]byte, error) {
	switch {
	case r.ContentLength > maxRequest:
		return nil, nil
	case r.ContentLength < 0:
		return io.ReadAll(io.LimitReader(r.Body, maxRequest+1))
	}
	body := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, body)
	return body, err
}

package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"interlock/internal/fault"
	"interlock/internal/routine"
	"interlock/internal/wire"
)

const (
	retryEvery = 250 * time.Millisecond
	// oneWayTimeout bounds the delivery of a message that has no reply.
	oneWayTimeout = 5 * time.Second
)

var (
	errUnreachable = fault.New(fault.Unavailable, "Interlock's endpoint is not listening. Its Agent page says why.")
	errLost        = errors.New("The connection to Interlock broke before its reply. The request may have been carried out, and was not sent again.")
)

// newClient makes a connection for each request: one that was kept could be
// closing, and a request that met it would have an unknown outcome.
func newClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (b *bridge) header(r *request) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if r.version == "" {
		r.session.identify(header)
		return header
	}
	header.Set(wire.HeaderVersion, wire.EncodeHeader(r.version))
	header.Set(wire.HeaderMethod, wire.EncodeHeader(r.Method))
	if subject, has := wire.Subject(r.Method, r.Params); has {
		header.Set(wire.HeaderName, wire.EncodeHeader(subject))
	}
	if r.Method == wire.CallTool {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.mirrors[r.Params.Text("name")].Set(header, r.Params)
	}
	return header
}

// send makes one attempt. After any error but errLost, nothing was sent.
func (b *bridge) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	address, err := b.Locate(ctx)
	if err != nil {
		return nil, err
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errUnreachable // the cause would show the project's key
	}
	outgoing.Header = header
	response, err := b.client.Do(outgoing)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, errUnreachable
	} else if err != nil {
		return nil, errLost
	}
	b.reached.Store(true)
	return response, nil
}

// post waits for a station that is restarting.
func (b *bridge) post(ctx context.Context, header http.Header, body []byte) (*http.Response, error) {
	for deadline := time.Now().Add(b.Patience); ; {
		response, err := b.send(ctx, http.MethodPost, header, body)
		if !fault.Is(err, fault.Unavailable) || !b.reached.Load() || time.Now().After(deadline) || !routine.Sleep(ctx, retryEvery) {
			return response, err
		}
	}
}

// tell delivers a notification or an answer. With the station gone, so is what it concerned.
func (b *bridge) tell(ctx context.Context, r *request) {
	b.oneWay(ctx, http.MethodPost, b.header(r), r.body)
}

func (b *bridge) oneWay(ctx context.Context, method string, header http.Header, body []byte) {
	ctx, cancel := context.WithTimeout(ctx, oneWayTimeout)
	defer cancel()
	if response, err := b.send(ctx, method, header, body); err == nil {
		_ = response.Body.Close()
	}
}

// exchange sends a request once, and gives ahead what precedes the reply. There
// is always a reply; its headers are nil unless it is the endpoint's.
func (b *bridge) exchange(ctx context.Context, r *request, header http.Header, ahead func(*wire.Message)) (*wire.Message, http.Header) {
	response, err := b.post(ctx, header, r.body)
	if err == nil {
		defer response.Body.Close()
		if reply := readReply(response, ahead); reply != nil {
			reply.ID = r.ID // the endpoint cannot name a request that it did not read
			return reply, response.Header
		}
		err = errLost
	}
	return &wire.Message{ID: r.ID, Error: wire.Errorf(wire.CodeInternal, "%v", err)}, nil
}

// readReply returns nil if the response ends without one.
func readReply(response *http.Response, ahead func(*wire.Message)) *wire.Message {
	if response.Header.Get("Content-Type") != "text/event-stream" {
		data, _ := io.ReadAll(response.Body) // a reply that was cut does not parse
		reply, _ := wire.Parse(data)
		return reply
	}
	var events wire.EventReader
	for events.Reset(response.Body); ; {
		_, data, err := events.Next()
		if err != nil {
			return nil
		}
		m, err := wire.Parse(data)
		if err != nil || m.Method == "" {
			return m
		}
		ahead(m)
	}
}

func ignore(*wire.Message) {}

package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// maxResumptions is how often in a row a broken stream is picked up again without gaining an event.
const maxResumptions = 3

// streamable is a remote server on Streamable HTTP, of either era.
type streamable struct {
	*remote
	session atomic.Pointer[string]
}

func openStreamable(c *conn) error {
	r, err := newRemote(c)
	c.link = &streamable{remote: r}
	return err
}

func (l *streamable) header(accept string) http.Header {
	header := http.Header{"Accept": {accept}}
	if session := l.session.Load(); session != nil {
		header.Set(wire.HeaderSession, *session)
	}
	if version := l.conn.protocol(); version != "" {
		header.Set(wire.HeaderVersion, version)
	}
	return header
}

func (l *streamable) postHeader() http.Header {
	header := l.header("application/json, " + eventStream)
	header.Set("Content-Type", "application/json")
	return header
}

func (l *streamable) send(m *wire.Message, ex *exchange) error {
	header := l.postHeader()
	if l.conn.modern() || m.Method == wire.Discover {
		header.Set(wire.HeaderVersion, wire.Modern)
		header.Set(wire.HeaderMethod, m.Method)
		if subject, has := wire.Subject(m.Method, m.Params); has {
			header.Set(wire.HeaderName, wire.EncodeHeader(subject))
		}
	}
	body := m.Append(nil)
	switch {
	case ex != nil:
		maps.Copy(header, ex.header)
		l.carry(ex, func(ctx context.Context) error { return l.exchange(ctx, m.Method, header, body, ex) })
	case m.Method == wire.Initialized: // no request may overtake it
		if err := l.postOneWay(l.conn.ctx, l.address, header, body); err != nil {
			return err
		}
		go l.conn.keepListening(l.listen)
	default:
		go func() { _ = l.postOneWay(l.conn.ctx, l.address, header, body) }()
	}
	return nil
}

// exchange posts a request and reads until its reply.
func (l *streamable) exchange(ctx context.Context, method string, header http.Header, body []byte, ex *exchange) error {
	response, err := l.do(ctx, http.MethodPost, l.address, header, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return l.refusal(ctx, method, response)
	}
	if session := response.Header.Get(wire.HeaderSession); session != "" && method == wire.Initialize {
		l.session.Store(&session)
	}
	if mediaType(response) == eventStream {
		return l.follow(ctx, response.Body, ex)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxMessage+1))
	if len(data) > wire.MaxMessage {
		err = wire.ErrTooLarge
	}
	if err != nil {
		return unknown(failed("The server's reply could not be read: %v.", err))
	}
	if mediaType(response) == "text/html" || !l.conn.receiveData(data, ex) {
		return unknown(failed("The server's answer (%.60s) is not an MCP reply. Check its URL.", cmp.Or(mediaType(response), "empty")))
	}
	return nil
}

// refusal explains a response that is no success.
func (l *streamable) refusal(ctx context.Context, method string, response *http.Response) error {
	status := response.StatusCode
	m, err := wire.Parse(discard(response))
	stated := err == nil && m.Error != nil
	// The specification says 404, and servers built on the TypeScript SDK say 400.
	// Others give the same status to the error of a call that has run.
	if l.session.Load() != nil && (status == http.StatusNotFound && !stated || turnedAway(status) && l.refusesPing(ctx)) {
		return errSessionLost
	}
	if stated && (method != wire.Discover || status < http.StatusInternalServerError) {
		return m.Error
	}
	if method == wire.Discover {
		return errors.New("not a modern server")
	}
	return &statusError{status}
}

func turnedAway(status int) bool {
	return status == http.StatusNotFound || status == http.StatusBadRequest
}

// refusesPing reports whether the server turns away even what every session may ask.
func (l *streamable) refusesPing(ctx context.Context) bool {
	ping := wire.Message{ID: wire.Quote("session"), Method: wire.Ping}
	err := l.postOneWay(ctx, l.address, l.postHeader(), ping.Append(nil))
	status, ok := errors.AsType[*statusError](err)
	return ok && turnedAway(status.code)
}

// follow reads a request's stream. A legacy server may close it early and let it be resumed.
func (l *streamable) follow(ctx context.Context, stream io.ReadCloser, ex *exchange) error {
	var events wire.EventReader
	for fruitless := 0; ; fruitless++ {
		from := events.LastID
		err := l.conn.receiveEvents(&events, stream, ex)
		if err == nil {
			return nil
		}
		if events.LastID != from {
			fruitless = 0
		}
		if errors.Is(err, wire.ErrTooLarge) || events.LastID == "" || l.conn.modern() || fruitless == maxResumptions ||
			!routine.Sleep(ctx, min(cmp.Or(events.Retry, firstBackOff), maxBackOff)) {
			return unknown(failed("The server's stream ended before its reply: %v.", err))
		}
		if stream, err = l.openStream(ctx, events.LastID); err != nil {
			return unknown(failed("The server's stream ended before its reply and could not be resumed."))
		}
	}
}

// receiveEvents reads and closes a stream. It returns nil only once origin has its reply.
func (c *conn) receiveEvents(events *wire.EventReader, stream io.ReadCloser, origin *exchange) error {
	defer stream.Close()
	for events.Reset(stream); ; {
		name, data, err := events.Next()
		if err != nil {
			return err
		}
		if name == "message" && c.receiveData(data, origin) {
			// Reading to the end, which is about to come, keeps the connection for the next request.
			defer time.AfterFunc(time.Second, origin.hangUp).Stop()
			_, _ = io.Copy(io.Discard, stream)
			return nil
		}
	}
}

func (l *streamable) openStream(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := l.header(eventStream)
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	response, err := l.do(ctx, http.MethodGet, l.address, header, nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK && mediaType(response) == eventStream {
		return response.Body, nil
	}
	discard(response)
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusConflict {
		return nil, &statusError{response.StatusCode}
	}
	return nil, errNoStream
}

// listen reads a legacy server's stream of what belongs to no request.
func (l *streamable) listen(opened func()) error {
	stream, err := l.openStream(l.conn.ctx, "")
	if err != nil {
		return err
	}
	opened()
	return l.conn.receiveEvents(new(wire.EventReader), stream, nil)
}

func (l *streamable) close() {
	defer l.client.CloseIdleConnections()
	if l.session.Load() == nil || l.conn.lost.Load() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if response, err := l.do(ctx, http.MethodDelete, l.address, l.header("application/json"), nil); err == nil {
		discard(response)
	}
}

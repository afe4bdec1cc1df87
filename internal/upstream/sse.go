package upstream

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"interlock/internal/wire"
)

// sse is a remote server on the transport of 2024: one stream carries all that
// it says, and names the address to which messages are posted.
type sse struct {
	*remote
	inbox *url.URL
}

func openSSE(ctx context.Context, c *conn) error {
	r, err := newRemote(c)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.cancel(context.Cause(ctx)) })()
	response, err := r.do(c.ctx, http.MethodGet, r.address, http.Header{"Accept": {eventStream}}, nil)
	if err != nil {
		return err
	}
	context.AfterFunc(c.ctx, func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		return &statusError{response.StatusCode}
	}
	var events wire.EventReader
	events.Reset(response.Body)
	name, data, err := events.Next()
	if err != nil || name != "endpoint" {
		return failed("The server's stream did not say where to post messages. Check its URL and transport.")
	}
	inbox, err := r.address.Parse(string(data))
	if err != nil || !r.sameOrigin(inbox) {
		return failed("The server wants its messages posted to another origin, which was not approved.")
	}
	c.link = &sse{r, inbox}
	go func() {
		for {
			name, data, err := events.Next()
			if err != nil {
				c.cancel(failed("The server's stream ended: %v.", err))
				return
			}
			if name == "message" {
				c.receiveData(data, nil)
			}
		}
	}()
	return nil
}

func (l *sse) send(m *wire.Message, ex *exchange) error {
	header, body := http.Header{"Content-Type": {"application/json"}}, m.Append(nil)
	switch {
	case ex != nil:
		// Some servers answer the POST only when the call has ended, so it has no time limit.
		l.carry(ex, func(ctx context.Context) error {
			err := l.post(ctx, l.inbox, header, body)
			if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusNotFound && l.conn.protocol() != "" {
				return errSessionLost
			}
			return err
		})
	case m.Method == wire.Initialized: // no request may overtake it
		return l.postOneWay(l.conn.ctx, l.inbox, header, body)
	default:
		go func() { _ = l.postOneWay(l.conn.ctx, l.inbox, header, body) }()
	}
	return nil
}

func (l *sse) close() { l.client.CloseIdleConnections() }

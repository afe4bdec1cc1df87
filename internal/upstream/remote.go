package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

const (
	eventStream = "text/event-stream"
	// oneWayTimeout bounds the delivery of a message that has no reply.
	oneWayTimeout = 30 * time.Second
)

// remote makes the HTTP requests of both remote transports.
type remote struct {
	conn    *conn
	address *url.URL
	client  *http.Client
}

func newRemote(c *conn) (*remote, error) {
	address, err := url.Parse(c.server.spec.Config.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, failed("The server's URL is not an http or https address.")
	}
	r := &remote{conn: c, address: address}
	r.client = &http.Client{CheckRedirect: r.checkRedirect, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Shorter than the five seconds of Node and uvicorn: a request that
		// meets a closing connection would have an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}}
	return r, nil
}

func (r *remote) sameOrigin(other *url.URL) bool {
	return other.Scheme == r.address.Scheme && other.Host == r.address.Host
}

// checkRedirect keeps credentials and arguments at the origin that was approved.
func (r *remote) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > 5 || !r.sameOrigin(next.URL) || next.Method != earlier[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// do sends a request with the server's credentials. A refusal of them is an error.
func (r *remote) do(ctx context.Context, method string, address *url.URL, header http.Header, body []byte) (*http.Response, error) {
	tokens := r.conn.server.spec.Tokens
	for attempt := 0; ; attempt++ {
		token := ""
		if tokens != nil {
			var err error
			if token, err = tokens.Token(ctx); err != nil {
				return nil, failed("%v", err)
			}
		}
		response, err := r.doOnce(ctx, method, address, header, body, token)
		if err != nil || response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
			return response, err
		}
		discard(response)
		challenge := Challenge{response.StatusCode, response.Header.Values("WWW-Authenticate"), token, attempt > 0}
		if tokens == nil || !tokens.Refused(ctx, challenge) || challenge.Final {
			return nil, refusedAccess(response.StatusCode, tokens != nil)
		}
	}
}

func refusedAccess(status int, canSignIn bool) *Failure {
	failure := failed("The server refused access (HTTP %d). Check its headers.", status)
	if canSignIn && status == http.StatusUnauthorized {
		failure = failed("Sign-in needed: the server answered HTTP 401. A person can sign in on its card in Interlock.")
	} else if canSignIn {
		failure = failed("The server refused access (HTTP %d). Its card in Interlock says if the sign-in lacks a scope.", status)
	}
	failure.SignIn = true
	return failure
}

func (r *remote) doOnce(ctx context.Context, method string, address *url.URL, header http.Header, body []byte, token string) (*http.Response, error) {
	var left atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { left.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, failed("The server's URL is not valid.")
	}
	request.Header.Set("User-Agent", "interlock")
	for name, value := range r.conn.server.spec.Config.Headers {
		request.Header.Set(name, value)
	}
	maps.Copy(request.Header, header)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.client.Do(request)
	if err == nil {
		return response, nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold a secret
	}
	if left.Load() {
		return nil, unknown(failed("The connection to the server broke: %v.", err))
	}
	failure := failed("The server could not be reached: %v.", err)
	failure.unreachable = ctx.Err() == nil
	return nil, failure
}

// post sends a message and reads nothing back but the status.
func (r *remote) post(ctx context.Context, address *url.URL, header http.Header, body []byte) error {
	response, err := r.do(ctx, http.MethodPost, address, header, body)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &statusError{response.StatusCode}
	}
	return nil
}

func (r *remote) postOneWay(ctx context.Context, address *url.URL, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, oneWayTimeout)
	defer cancel()
	return r.post(ctx, address, header, body)
}

// carry makes a request's HTTP exchange in the background. Hanging up ends it, and its failure is the request's.
func (r *remote) carry(ex *exchange, exchange func(context.Context) error) {
	ctx, cancel := context.WithCancel(r.conn.ctx)
	ex.hangUp = cancel
	go func() {
		defer cancel()
		if err := exchange(ctx); err != nil {
			r.conn.fail(ex, err)
		}
	}()
}

// statusError is a response that is neither a success nor a JSON-RPC error.
type statusError struct{ code int }

func (e *statusError) Error() string {
	text := fmt.Sprintf("The server answered HTTP %d %s.", e.code, http.StatusText(e.code))
	if e.code/100 == 3 {
		text += " Interlock follows no redirect to another origin or method: configure the final URL."
	}
	return text
}

// Unwrap gives the Failure. After an error of the server or its proxy, the request may have run.
func (e *statusError) Unwrap() error {
	failure := failed("%s", e.Error())
	failure.Unknown = e.code >= http.StatusInternalServerError
	return failure
}

func mediaType(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // an unreadable type is none
	return media
}

// discard returns the start of a body that is not wanted whole.
func discard(response *http.Response) []byte {
	defer response.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return start
}

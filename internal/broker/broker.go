// Package broker makes HTTP requests with a credential that the agent never has:
// narrow operations that an admin has defined, and the model requests of Tasks.
package broker

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/loopback"
	"interlock/internal/settings"
	"interlock/internal/vault"
)

// maxSecret is the size of the longest secret that the broker sends. Servers refuse longer headers.
const maxSecret = 8 << 10

// Config is what the broker works with.
type Config struct {
	Host        string // this host's id
	Settings    *settings.Settings
	Journal     *journal.Journal
	Vault       *vault.Vault
	Gate        *gate.Gate
	Environment *environment.Service
}

// Service is safe for concurrent use. It does nothing until it is called.
type Service struct {
	Config
	// Neither transport follows a redirect, which could carry the secret anywhere.
	operations, models func() *http.Transport

	tools atomic.Pointer[toolTable]
	peers peers
	link  *link // nil in a process that does not serve
}

// New returns the broker.
func New(config Config) *Service {
	return &Service{Config: config, models: sync.OnceValue(newTransport), operations: sync.OnceValue(func() *http.Transport {
		t := newTransport()
		// Go repeats a GET whose reused connection breaks. One admitted call is one request.
		t.DisableKeepAlives = true
		return t
	})}
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: maxInFlight,
		IdleConnTimeout:     30 * time.Second,
		WriteBufferSize:     64 << 10,

		MaxResponseHeaderBytes: 256 << 10,
	}
}

// secret returns a value that can be sent. A line end that was saved with it is no part of it.
func (s *Service) secret(project, name string) (string, error) {
	value, err := s.Environment.Credential(project, name)
	if err != nil {
		return "", err
	}
	if value = strings.TrimSpace(value); value == "" || len(value) > maxSecret || strings.ContainsFunc(value, isControl) {
		return "", fault.New(fault.Conflict, "The secret %s cannot go into a request: it must be one line of at most %d KiB.", name, maxSecret>>10)
	}
	return value, nil
}

// unsent marks the error of a request that reached no server.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func send(transport *http.Transport, request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil && !connected.Load() {
		return nil, unsent{err}
	}
	return response, err
}

// broken is the outcome of a request that got no whole reply.
func broken(ctx context.Context, host string, err error, clean scrubber) journal.Outcome {
	cause := clean.text(cmp.Or(context.Cause(ctx), err).Error())
	if _, ok := errors.AsType[unsent](err); ok {
		return journal.Outcome{Result: journal.Failed, Layer: capability.LayerTransport, Detail: "Nothing was sent to " + host + ": " + cause + "."}
	}
	return journal.Outcome{Result: journal.Unknown, Layer: capability.LayerTransport, Detail: "No whole reply came from " + host + ": " + cause + "."}
}

// checkAddress refuses an address to which a secret must not go, or that clients could read in two ways.
func checkAddress(address string) error {
	if strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"#<>\\^`{|}", r) }) {
		return fault.Field("url", "The URL has a space, a #, a stray brace or another character that must be percent-encoded.")
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return fault.Field("url", "Give a whole URL, which starts with https:// and a host.")
	case u.User != nil:
		return fault.Field("url", "The URL must not hold a name or a password.")
	case u.Scheme == "http" && !loopback.IsHost(u.Host):
		return fault.Field("url", "Over http:// the secret would cross the network in clear. Use https://, or an address on this computer.")
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if segment != "" && strings.Trim(segment, ". ") == "" {
			return fault.Field("url", "No part of the path may be only dots.")
		}
	}
	return nil
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// put returns a copy of a list of the settings, with item in place of the one that is the same, or at its end.
func put[T any](list []T, item T, same func(T) bool) []T {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, same); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

// drop returns a copy of a list of the settings less the items that are the same, and whether there was one.
func drop[T any](list []T, same func(T) bool) ([]T, bool) {
	rest := slices.DeleteFunc(slices.Clone(list), same)
	if len(rest) == 0 {
		return nil, len(list) > 0
	}
	return rest, len(rest) < len(list)
}

package fleet

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"interlock/internal/fault"
	"interlock/internal/routine"
)

const (
	// beatEvery spaces a host's signs of life, and silence without one makes it offline.
	beatEvery = 5 * time.Second
	silence   = 3 * beatEvery
)

// dial connects over TLS as the holder of key, who may use only that key's subjects.
func (r route) dial(key keyPair, options ...nats.Option) (*nats.Conn, error) {
	config, err := r.tls()
	if err != nil {
		return nil, err
	}
	return connect(r.URLs, key, append(options, nats.Secure(config), nats.CustomInboxPrefix(subjectReply+key.public))...)
}

// visit is dial for a short stay. It tries each address by itself, so that the
// station's refusal is not hidden behind another address's silence.
func (r route) visit(ctx context.Context, key keyPair, options ...nats.Option) (conn *nats.Conn, err error) {
	var failures []error
	for _, url := range r.URLs {
		one := r
		one.URLs = []string{url}
		if conn, err = one.dial(key, append(options, nats.SetCustomDialer(dialer{ctx}))...); err == nil || refused(err) {
			return conn, err
		}
		failures = append(failures, err)
	}
	return nil, failures[0]
}

func connect(urls []string, key keyPair, options ...nats.Option) (*nats.Conn, error) {
	pauses := routine.Pauses()
	pause := func(failures int) time.Duration {
		if failures == 1 {
			pauses.Reset()
		}
		return pauses.NextBackOff()
	}
	return nats.Connect(strings.Join(urls, ","), append([]nats.Option{
		key.credential(), nats.Name("interlock"), nats.Timeout(silence / 2), nats.PingInterval(beatEvery),
		nats.MaxReconnects(-1), nats.CustomReconnectDelay(pause), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // what cannot be sent now belongs to a session that is over
		nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("on the link", "error", err) }),
	}, options...)...)
}

// refused reports whether a server was reached, and did not accept the credential.
func refused(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || err != nil && strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR)
}

func (r route) unreachable(err error) error {
	if fault.Public(err).Kind != fault.Internal {
		return err
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err // without the address again
	}
	return fault.New(fault.Unavailable, "Cannot reach the link at %s: %s.", strings.Join(r.URLs, " or "), strings.TrimPrefix(err.Error(), "nats: "))
}

// dialer gives up when its context ends, so that stopping does not wait for a dead network.
type dialer struct{ ctx context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: beatEvery}).DialContext(d.ctx, network, address)
}

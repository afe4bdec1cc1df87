package oauth

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"interlock/internal/fault"
	"interlock/internal/loopback"
)

const (
	requestTimeout = 20 * time.Second
	maxDocument    = 1 << 20
)

// zone is how near an address is. An answer may send Interlock only to addresses
// that are no nearer than the one it came from, so that a server cannot make it
// reach what the server itself could not.
type zone int32

const (
	internet zone = iota
	privateNetwork
	thisComputer
	offLimits // link-local, where clouds hand out credentials, and what is no host's address
)

var errTooNear = errors.New("it is a local address, to which a remote server may not send Interlock")

func zoneOf(ip netip.Addr) zone {
	switch ip = ip.Unmap(); {
	case ip.IsLoopback():
		return thisComputer
	case !ip.IsGlobalUnicast():
		return offLimits
	case ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip): // carriers' and overlay networks
		return privateNetwork
	}
	return internet
}

// admit parses an address that came from this zone, and judges it as far as its spelling tells.
func (z zone) admit(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return nil, fault.New(fault.Unavailable, "Signing in leads to an address that is not a whole URL.")
	}
	local := loopback.IsHost(u.Host)
	if u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return nil, fault.New(fault.Unavailable, "Signing in needs https, except on this computer, but leads to %.20s://%.100s.", u.Scheme, u.Host)
	}
	if ip, err := netip.ParseAddr(u.Hostname()); local && z < thisComputer || err == nil && zoneOf(ip) > z {
		return nil, unreachable(u, errTooNear)
	}
	return u, nil
}

func unreachable(u *url.URL, cause error) error {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err // the URL may hold a secret
	}
	return fault.New(fault.Unavailable, "%.100s could not be reached: %v.", u.Host, cause)
}

// direct judges the address that it is about to connect to, which a name cannot change afterwards.
func (z zone) direct() *http.Transport {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if peer, err := netip.ParseAddrPort(address); err != nil || zoneOf(peer.Addr()) > z {
			return errTooNear
		}
		return nil
	}}
	return &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
}

// proxied judges what the host's name means here. A name that only the proxy knows is left to it.
func (z zone) proxied(ctx context.Context, proxy *url.URL, host string) (*http.Transport, error) {
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range ips {
		if zoneOf(ip) > z {
			return nil, errTooNear
		}
	}
	return &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}, nil
}

// answer is a response, read.
type answer struct {
	status int
	header http.Header
	body   []byte
	from   zone
}

// send makes one request to an address that came from this zone. It follows no redirect.
func (z zone) send(ctx context.Context, method, address string, header http.Header, body string) (answer, error) {
	u, err := z.admit(address)
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var from atomic.Int32
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: u})
	transport := z.direct()
	if proxy != nil {
		transport, err = z.proxied(ctx, proxy, u.Hostname())
	} else {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			if peer, ok := info.Conn.RemoteAddr().(*net.TCPAddr); ok {
				from.Store(int32(zoneOf(peer.AddrPort().Addr())))
			}
		}})
	}
	if err != nil {
		return answer{}, unreachable(u, err)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return answer{}, unreachable(u, err)
	}
	request.Header = header
	header.Set("User-Agent", "interlock")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return answer{}, unreachable(u, err)
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, from: zone(from.Load())}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") { // it need never end
		return a, nil
	}
	if a.body, err = io.ReadAll(io.LimitReader(response.Body, maxDocument+1)); err != nil {
		return answer{}, unreachable(u, err)
	} else if len(a.body) > maxDocument {
		return answer{}, fault.New(fault.Limit, "The answer of %.100s is larger than the limit of 1 MiB.", u.Host)
	}
	return a, nil
}

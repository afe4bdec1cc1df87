package fleet

import (
	"context"
	"errors"
)

// HostRequest is something that the station asks of one host, and waits for. It is
// sent once, and fails at once if the host is offline. Its handler's context ends
// when the caller's does, or the connection. A caller with no deadline waits 30 seconds.
type HostRequest[In, Out any] struct {
	Name  string
	Needs Consent // what the host's owner must have accepted, if anything
}

// Handle says how this computer answers the request.
func (r HostRequest[In, Out]) Handle(f *Fleet, handle func(context.Context, In) (Out, error)) {
	f.atHost.handlers[r.Name] = typed(func(ctx context.Context, _ string, in In) (out Out, err error) {
		if err := f.Accepts(f.Store.Host, r.Needs); err != nil {
			return out, err
		}
		return handle(ctx, in)
	})
}

// Call asks the host with that id, which may be this computer.
func (r HostRequest[In, Out]) Call(ctx context.Context, f *Fleet, host string, in In) (out Out, err error) {
	if err := f.Accepts(host, r.Needs); err != nil {
		return out, err
	}
	if host == f.Store.Host {
		return invoke[Out](ctx, f.local(&f.atHost), r.Name, in)
	}
	s, err := f.sessionOf(host)
	if err != nil {
		return out, err
	}
	return invoke[Out](ctx, s.call, r.Name, in)
}

// StationRequest is something that a host asks of the station, on the terms of a [HostRequest].
type StationRequest[In, Out any] struct{ Name string }

// Handle says how the station answers. from is the id of the host that asked.
func (r StationRequest[In, Out]) Handle(f *Fleet, handle func(ctx context.Context, from string, in In) (Out, error)) {
	f.atStation.handlers[r.Name] = typed(handle)
}

// Call asks the station, which may be this computer.
func (r StationRequest[In, Out]) Call(ctx context.Context, f *Fleet, in In) (out Out, err error) {
	if !f.Joined() {
		return invoke[Out](ctx, f.local(&f.atStation), r.Name, in)
	}
	s, err := f.toStation()
	if err != nil {
		return out, err
	}
	return invoke[Out](ctx, s.call, r.Name, in)
}

// Interrupted reports whether a request failed after it was sent, so that the other
// end may have acted on it. After any other error it did not, or said why not.
func Interrupted(err error) bool { return errors.Is(err, errInterrupted) }

// local is the caller by which the station is its own first host.
func (f *Fleet) local(at *side) caller {
	return func(ctx context.Context, operation string, body []byte) ([]byte, error) {
		handle, err := at.handler(operation)
		if err != nil {
			return nil, err
		}
		return handle(ctx, f.Store.Host, body)
	}
}

func (f *Fleet) sessionOf(host string) (*session, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m, err := f.activeMember(host)
	if err == nil {
		err = m.reach()
	}
	if err != nil {
		return nil, err
	}
	return m.session, nil
}

func (f *Fleet) toStation() (*session, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.uplink == nil || f.uplink.ctx.Err() != nil {
		return nil, offline(theStation)
	}
	return f.uplink, nil
}

package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"interlock/internal/capability"
	"interlock/internal/routine"
	"interlock/internal/wire"
)

// startTimeout leaves a launcher the time to download its package.
const startTimeout = 2 * time.Minute

type era int

const (
	unknownEra era = iota
	legacyEra
	modernEra
)

// opening says how to start a server.
type opening struct {
	wait time.Duration
	era  era
	fits func(*Listing) bool // see PreferLegacy
}

type wishKey struct{}

// PreferLegacy returns a context under which a server of both eras that has to
// be started is opened in the legacy one, provided that the tools which it lists
// there fit. A process stays in the era in which it was opened, and code written
// for the legacy era can ask its questions only there.
func PreferLegacy(ctx context.Context, fits func(*Listing) bool) context.Context {
	return context.WithValue(ctx, wishKey{}, fits)
}

func legacyWish(ctx context.Context) func(*Listing) bool {
	fits, _ := ctx.Value(wishKey{}).(func(*Listing) bool)
	return fits
}

func (s *Server) open(ctx context.Context, how opening) (*conn, *Listing, error) {
	if !routine.Sleep(ctx, how.wait) {
		return nil, nil, errStopped
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, failed("The server did not finish starting within two minutes."))
	defer cancel()
	if how.fits != nil {
		if c, listing, err := s.openIn(ctx, legacyEra); err == nil && how.fits(listing) {
			return c, listing, nil
		} else if err == nil {
			c.close()
		}
	}
	return s.openIn(ctx, how.era)
}

func (s *Server) openIn(ctx context.Context, known era) (*conn, *Listing, error) {
	c, err := s.dial(ctx, known)
	if err == nil {
		var listing *Listing
		if _, err = c.tools(ctx); err == nil {
			// Some servers add tools once they are initialized. This reads again if one has said so.
			listing, err = c.tools(ctx)
		}
		if err == nil {
			return c, listing, nil
		}
		c.close()
	}
	if errors.Is(err, context.Canceled) {
		err = errStopped
	}
	return nil, nil, err
}

// The probe can leave a process useless, and yet have shown its era.
var (
	errProbeFatal = errors.New("the server ended when it was probed")
	errProbeLate  = errors.New("the server answered the probe after it was opened in the legacy way")
)

// dial connects, finding out the server's era and transport if need be.
func (s *Server) dial(ctx context.Context, known era) (*conn, error) {
	transport := s.spec.Config.Transport
	c, err := s.dialOver(ctx, transport, known)
	switch {
	case err == nil:
		return c, nil
	case errors.Is(err, errProbeFatal):
		return s.dialOver(ctx, transport, legacyEra)
	case errors.Is(err, errProbeLate):
		return s.dialOver(ctx, transport, modernEra)
	}
	// A server of the older transport turns away a POST to the address of its stream.
	if status, ok := errors.AsType[*statusError](err); ok && transport == capability.HTTP &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status.code) {
		if c, olderErr := s.dialOver(ctx, capability.SSE, legacyEra); olderErr == nil {
			return c, nil
		}
	}
	return nil, err
}

func (s *Server) dialOver(ctx context.Context, transport capability.Transport, known era) (c *conn, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if s.spec.Verify != nil {
		if err := s.spec.Verify(); err != nil {
			return nil, &Failure{Layer: capability.LayerPolicy, Message: err.Error()}
		}
	}
	c = newConn(s)
	switch transport {
	case capability.Stdio:
		err = openStdio(c)
	case capability.HTTP:
		err = openStreamable(c)
	case capability.SSE:
		err = openSSE(ctx, c)
	default:
		err = failed("Interlock does not speak the transport %q. It speaks stdio, http and sse.", transport)
	}
	if err != nil {
		c.cancel(err)
		return nil, err
	}
	if known == legacyEra || transport == capability.SSE {
		err = c.initialize(ctx)
	} else {
		// Over HTTP every request gets some answer.
		err = c.probe(ctx, known == modernEra || c.tree == nil)
	}
	if err != nil {
		c.close()
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			err = failed("The server refused the handshake: %.300s", refusal.Message)
		}
		return nil, err
	}
	return c, nil
}

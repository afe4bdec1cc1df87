package upstream

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// Call is a request made for a client.
type Call struct {
	Method  string
	Params  wire.Object
	Peer    wire.Peer // gets its progress, log messages and questions; may be nil
	Session string    // equal for the calls of one client; empty where that is not known

	// Admit, if set, sees the tools of the very connection that is about to
	// get the call. Its error prevents the call.
	Admit func(*Listing) error

	progressToken jsontext.Value // the client's own
}

const (
	// maxRounds ends a modern server's endless demands for another round.
	maxRounds = 100
	// roundPause spaces the rounds in which the server asks nothing and only wants to be called again.
	roundPause = 100 * time.Millisecond
)

// Call sends the request, starting the server if need be, and returns its final
// result. The error is the server's *wire.Error, a *Failure, Admit's error or
// the cause of ctx's end. A request that may have been acted on is never sent again.
func (s *Server) Call(ctx context.Context, call *Call) (wire.Object, error) {
	var result wire.Object
	err := s.use(ctx, func(c *conn) (err error) {
		result, err = c.call(ctx, call)
		if _, refused := errors.AsType[*wire.Error](err); err == nil || refused {
			s.mu.Lock()
			s.failures = 0
			s.mu.Unlock()
		}
		return err
	})
	return result, err
}

// use runs do on the connection, and once more on a new one if the server had forgotten the old.
func (s *Server) use(ctx context.Context, do func(*conn) error) error {
	for attempt := 0; ; attempt++ {
		c, err := s.connect(ctx)
		if err != nil {
			return err
		}
		err = do(c)
		if errors.Is(err, errSessionLost) {
			if attempt == 0 {
				continue
			}
			err = failed("The server forgets each session as soon as it has opened it.")
		}
		if failure, ok := errors.AsType[*Failure](err); ok {
			return s.shown(failure)
		}
		return err
	}
}

func (c *conn) call(ctx context.Context, call *Call) (wire.Object, error) {
	header, err := c.admit(ctx, call)
	if err != nil {
		return nil, err
	}
	params := call.Params
	for range maxRounds {
		result, err := c.roundTrip(ctx, call.Method, params, &exchange{call: call, header: header})
		if refusal, ok := errors.AsType[*wire.Error](err); ok && c.modern() &&
			call.Method == wire.ReadResource && refusal.Code == wire.CodeInvalidParams {
			refusal.Code = wire.CodeUnknownResource
		}
		if err != nil || !c.modern() {
			return result, err
		}
		if result.Text("resultType") != "input_required" {
			return result.Without("resultType").WithMeta(result.Object("_meta").Without(wire.MetaServer)), nil
		}
		if len(result.Object("inputRequests")) == 0 && !routine.Sleep(ctx, roundPause) {
			return nil, context.Cause(ctx)
		}
		if params, err = askForInput(ctx, call.Peer, params, result); err != nil {
			return nil, err
		}
	}
	return nil, unknown(failed("The server asked for more input %d times without finishing.", maxRounds))
}

// admit checks a tool call against the server's present tools, and returns the headers that it mirrors.
func (c *conn) admit(ctx context.Context, call *Call) (http.Header, error) {
	if call.Method != wire.CallTool {
		return nil, nil
	}
	listing, err := c.tools(ctx)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure = asFailure(failure)
		failure.Unknown = false // it was the list that got no answer; the call has not left
		return nil, failure
	}
	if err == nil && call.Admit != nil {
		err = call.Admit(listing)
	}
	if err != nil || len(listing.mirrors) == 0 {
		return nil, err
	}
	header := http.Header{}
	listing.mirrors[call.Params.Text("name")].Set(header, call.Params)
	return header, nil
}

// dress gives a request the "_meta" of the server's era. Its progress token
// becomes the request's id, since two clients may well choose the same one.
func (c *conn) dress(method string, params wire.Object, id jsontext.Value, call *Call) wire.Object {
	meta := params.Object("_meta")
	if token := meta.Get("progressToken"); token != nil && call != nil {
		call.progressToken = token
		meta = meta.With("progressToken", id)
	} else if !c.modern() && method != wire.Discover {
		return params
	}
	if c.modern() || method == wire.Discover {
		abilities, level := allAbilities, wire.LogLevel("")
		if call != nil {
			if abilities = 0; call.Peer != nil {
				abilities, level = call.Peer.Abilities(), call.Peer.LogLevel()
			}
		}
		meta = append(meta.Without(wire.MetaVersion, wire.MetaCapabilities, wire.MetaClient, wire.MetaLogLevel),
			wire.Member{Name: wire.MetaVersion, Value: wire.Quote(wire.Modern)},
			wire.Member{Name: wire.MetaCapabilities, Value: abilities.Encode()},
			wire.Member{Name: wire.MetaClient, Value: wire.Identity()})
		if level != "" {
			meta = append(meta, wire.Member{Name: wire.MetaLogLevel, Value: wire.Quote(string(level))})
		}
	}
	return params.WithMeta(meta)
}

// pass gives the client a notification of its call.
func (call *Call) pass(m *wire.Message) {
	if call == nil || call.Peer == nil {
		return
	}
	switch m.Method {
	case wire.Progress:
		if call.progressToken != nil {
			call.Peer.Notify(m.Method, m.Params.With("progressToken", call.progressToken))
		}
	case wire.Log:
		if call.Peer.LogLevel().Admits(wire.LogLevel(m.Params.Text("level"))) {
			call.Peer.Notify(m.Method, m.Params)
		}
	case wire.ElicitationDone:
		call.Peer.Notify(m.Method, m.Params)
	}
}

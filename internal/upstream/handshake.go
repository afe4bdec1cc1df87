package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/wire"
)

// allAbilities is what Interlock declares for a connection that any client may come to share.
const allAbilities = wire.CanElicitForm | wire.CanElicitURL | wire.CanSample | wire.CanListRoots

// probePatience is how long silence after the modern opening may last before the legacy one is tried too.
const probePatience = time.Second

// dial connects, finding out the server's era unless it is known to be legacy.
func (s *Server) dial(ctx context.Context, legacy bool) (*conn, error) {
	transport := s.spec.Config.Transport
	legacy = legacy || transport == capability.SSE
	c, err := s.dialOver(ctx, transport, legacy)
	if err == nil || ctx.Err() != nil {
		return c, err
	}
	if errors.Is(err, errProbeFatal) {
		return s.dialOver(ctx, transport, true)
	}
	// A server of the older transport turns away a POST to the address of its stream.
	if status, ok := errors.AsType[*statusError](err); ok && transport == capability.HTTP &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status.code) {
		if c, olderErr := s.dialOver(ctx, capability.SSE, true); olderErr == nil {
			return c, nil
		}
	}
	return nil, err
}

// errProbeFatal reports a program that ended after the modern opening, as some legacy ones do.
var errProbeFatal = errors.New("the server ended when it was probed")

func (s *Server) dialOver(ctx context.Context, transport capability.Transport, legacy bool) (c *conn, err error) {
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
	if legacy {
		err = c.initialize(ctx)
	} else {
		err = c.probe(ctx)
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

// probe opens in the modern way, and in the legacy way unless that works.
func (c *conn) probe(ctx context.Context) error {
	ex := &exchange{}
	if err := c.begin(wire.Discover, nil, ex); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if c.tree == nil {
		brief = ctx // over HTTP every request gets some answer
	}
	result, err := c.await(brief, ex)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		// The program ignores the probe, or is still starting. Its answer to the other opening tells which.
		err = c.initialize(ctx)
		if _, refused := errors.AsType[*wire.Error](err); refused {
			late, cancel := context.WithTimeout(ctx, probePatience)
			defer cancel()
			if result, _ = c.await(late, ex); speaksModern(result) {
				err = c.adoptModern(ctx, result)
			}
		}
	} else if failure, ok := errors.AsType[*Failure](err); speaksModern(result) {
		err = c.adoptModern(ctx, result)
	} else if !ok || failure.Unknown {
		err = c.initialize(ctx)
	}
	c.fail(ex, errStopped) // a probe needs no cancelling
	c.end(ex)
	if err != nil && c.tree != nil && c.ctx.Err() != nil {
		return errProbeFatal
	}
	return err
}

func speaksModern(discovered wire.Object) bool {
	return slices.ContainsFunc(discovered.Array("supportedVersions"), func(v jsontext.Value) bool { return wire.Unquote(v) == wire.Modern })
}

func (c *conn) adoptModern(ctx context.Context, discovered wire.Object) error {
	c.settle(wire.Modern, discovered, discovered.Object("_meta").Object(wire.MetaServer))
	if !c.info.Offers.ListChanges {
		return nil
	}
	return c.followLists(ctx)
}

func (c *conn) initialize(ctx context.Context) error {
	result, err := c.request(ctx, wire.Initialize, wire.Object{
		{Name: "protocolVersion", Value: wire.Quote(wire.Legacy)},
		{Name: "capabilities", Value: allAbilities.Encode()},
		{Name: "clientInfo", Value: wire.Identity()},
	})
	if err != nil {
		return err
	}
	version := result.Text("protocolVersion")
	if !wire.IsLegacy(version) {
		return failed("The server speaks the protocol revision %.40q, which Interlock does not know.", version)
	}
	c.settle(version, result, result.Object("serverInfo"))
	if err := c.link.send(&wire.Message{Method: wire.Initialized}, nil); err != nil {
		return err
	}
	if c.info.Offers.Logging {
		// Each client's own level is applied on the way back. A server that refuses keeps its default.
		brief, cancel := context.WithTimeout(ctx, probePatience)
		defer cancel()
		_, _ = c.request(brief, wire.SetLogLevel, wire.Object{{Name: "level", Value: wire.Quote("debug")}})
	}
	return nil
}

func (c *conn) settle(version string, result, identity wire.Object) {
	declared := result.Object("capabilities")
	tools, prompts, resources := declared.Object("tools"), declared.Object("prompts"), declared.Object("resources")
	c.info = Info{
		Name: identity.Text("name"), Title: identity.Text("title"), Version: identity.Text("version"),
		Protocol: version, Instructions: result.Text("instructions"),
		Offers: Offers{
			Tools: tools != nil, Prompts: prompts != nil, Resources: resources != nil,
			Subscriptions: resources.Bool("subscribe"),
			Completions:   declared.Object("completions") != nil,
			Logging:       declared.Object("logging") != nil,
			ListChanges:   tools.Bool("listChanged") || prompts.Bool("listChanged") || resources.Bool("listChanged"),
		},
	}
	c.version.Store(&version)
}

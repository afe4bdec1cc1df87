package upstream

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/wire"
)

// allAbilities is what Interlock declares for a connection that any client may come to share.
const allAbilities = wire.CanElicitForm | wire.CanElicitURL | wire.CanSample | wire.CanListRoots

// probePatience is how long silence after the modern opening may last before the legacy one is tried too.
const probePatience = time.Second

// probe opens in the modern way, and in the legacy way unless that works.
func (c *conn) probe(ctx context.Context, willAnswer bool) error {
	ex := &exchange{}
	if err := c.begin(wire.Discover, nil, ex); err != nil {
		return err
	}
	defer c.end(ex)
	defer c.fail(ex, errStopped) // a probe needs no cancelling
	brief, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if willAnswer {
		brief = ctx
	}
	result, err := c.await(brief, ex)
	failure, broken := errors.AsType[*Failure](err)
	switch {
	case speaksModern(result):
		return c.adoptModern(ctx, result)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		err = c.outwaitProbe(ctx, ex)
	case !broken || failure.Unknown:
		err = c.initialize(ctx)
	}
	if err != nil && c.tree != nil && c.ctx.Err() != nil {
		return errProbeFatal
	}
	return err
}

// outwaitProbe tells a program that ignores the probe from one that is slow to
// start, by what it has answered once it answers the other opening. A server's
// era must not depend on its speed, since its tools' definitions can differ by era.
func (c *conn) outwaitProbe(ctx context.Context, probe *exchange) error {
	err := c.initialize(ctx)
	late, cancel := context.WithTimeout(ctx, probePatience/10)
	defer cancel()
	result, _ := c.await(late, probe)
	switch {
	case !speaksModern(result):
		return err
	case err == nil:
		return errProbeLate
	}
	return c.adoptModern(ctx, result)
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

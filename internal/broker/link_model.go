package broker

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

// A host's model request lasts until its reply has ended, and ends with its run or the link.
// Meanwhile the station sends the reply in pieces, each once the one before was taken.
var (
	routeAtStation   = fleet.StationRequest[string, answer[settings.ModelAPI]]{Name: "broker.route"}
	forwardAtStation = fleet.StationRequest[farRequest, answer[struct{}]]{Name: "broker.forward"}
	pieceToHost      = fleet.HostRequest[piece, struct{}]{Name: "broker.piece"}
)

// farRequest is a host's model request. Of its Caller, the station reads only the Message.
type farRequest struct {
	ModelRequest
	Stream string `json:"stream"`
}

// piece is a reply's head, which has a Status, or a part of its body.
type piece struct {
	Stream string      `json:"stream"`
	Status int         `json:"status,omitzero"`
	Header http.Header `json:"header,omitzero"`
	Body   []byte      `json:"body,omitzero"`
}

func (l *link) carryModels() {
	routeAtStation.Handle(l.fleet, func(ctx context.Context, from, message string) (answer[settings.ModelAPI], error) {
		run, err := l.runOn(ctx, from, message)
		if err != nil {
			return answerOf(settings.ModelAPI(""), err)
		}
		return answerOf(l.usableAPI(run.Provider))
	})
	forwardAtStation.Handle(l.fleet, func(ctx context.Context, from string, in farRequest) (_ answer[struct{}], err error) {
		if in.Caller, err = l.runOn(ctx, from, in.Caller.Message); err == nil {
			in.Caller.Client = l.fleet.Name(from)
			err = l.Forward(ctx, in.ModelRequest, &farReply{send: func(p piece) error {
				p.Stream = in.Stream
				_, err := pieceToHost.Call(ctx, l.fleet, from, p)
				return err
			}})
		}
		return answerOf(struct{}{}, err)
	})
	pieceToHost.Handle(l.fleet, func(_ context.Context, p piece) (struct{}, error) { return struct{}{}, l.streams.take(p) })
}

// open is Open on a joined host, whose settings have the route.
func (l *link) open(ctx context.Context, caller journal.Caller) (*Lease, error) {
	answered, err := routeAtStation.Call(ctx, l.fleet, caller.Message)
	if err != nil {
		return nil, withoutStation(err)
	}
	api, err := answered.result()
	if api == "" {
		return nil, err
	}
	return Listen(ctx, api, caller, l.forward)
}

// forward is a joined host's Forwarder.
func (l *link) forward(ctx context.Context, request ModelRequest, reply ModelReply) error {
	id, end := l.streams.open(reply)
	defer end()
	ctx, cancel := context.WithTimeout(ctx, modelTime+linkSlack)
	defer cancel()
	answered, err := forwardAtStation.Call(ctx, l.fleet, farRequest{request, id})
	switch {
	case fleet.Interrupted(err):
		return err
	case err != nil:
		return withoutStation(err)
	}
	_, err = answered.result()
	return err
}

// farReply is the ModelReply of a run on a joined host.
type farReply struct {
	send func(piece) error
	err  error // after which nothing follows
}

func (r *farReply) Head(status int, header http.Header) {
	r.err = r.send(piece{Status: status, Header: header})
}

func (r *farReply) Send(body []byte) error {
	if r.err == nil && len(body) > 0 {
		r.err = r.send(piece{Body: body})
	}
	return r.err
}

// streams holds, on a host, the replies that are under way.
type streams struct{ byID sync.Map }

type stream struct {
	mu    sync.Mutex
	reply ModelReply // nil once its request has ended
}

// open lets pieces reach the reply. None does after end has returned.
func (s *streams) open(reply ModelReply) (id string, end func()) {
	id, opened := rand.Text(), &stream{reply: reply}
	s.byID.Store(id, opened)
	return id, func() {
		s.byID.Delete(id)
		opened.mu.Lock()
		defer opened.mu.Unlock()
		opened.reply = nil
	}
}

func (s *streams) take(p piece) error {
	left := fault.New(fault.Conflict, "the run no longer waits for it")
	found, ok := s.byID.Load(p.Stream)
	if !ok {
		return left
	}
	to := found.(*stream)
	to.mu.Lock()
	defer to.mu.Unlock()
	switch {
	case to.reply == nil:
		return left
	case p.Status != 0:
		to.reply.Head(p.Status, p.Header)
	case to.reply.Send(p.Body) != nil:
		return left
	}
	return nil
}

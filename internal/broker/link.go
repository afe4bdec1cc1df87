package broker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/gate"
	"interlock/internal/journal"
)

const (
	// linkSlack is what a host waits beyond the station's own limits.
	linkSlack = 15 * time.Second
	// maxClaim bounds, in bytes, each name that a host gives its caller.
	maxClaim = 128
)

var performAtStation = fleet.StationRequest[Call, answer[Reply]]{Name: "broker.perform"}

// answer is the station's word on a request. An error beside it is the link's own.
type answer[T any] struct {
	Value   T             `json:"value,omitzero"`
	Refusal *gate.Refusal `json:"refusal,omitzero"`
	Fault   *fault.Error  `json:"fault,omitzero"`
}

func answerOf[T any](value T, err error) (answer[T], error) {
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return answer[T]{Refusal: refusal}, nil
	}
	if err == nil || fault.Is(err, fault.Internal) {
		return answer[T]{Value: value}, err
	}
	return answer[T]{Fault: fault.Public(err)}, nil
}

func (a answer[T]) result() (T, error) {
	switch {
	case a.Refusal != nil:
		return a.Value, a.Refusal
	case a.Fault != nil:
		return a.Value, a.Fault
	}
	return a.Value, nil
}

// RunOn returns a message's run from the station's own records, or an error unless it is under way on the host with that id.
type RunOn func(ctx context.Context, host, message string) (journal.Caller, error)

// link is the broker's part of the fleet. A joined host has no credential: the station
// decides, reserves, records and sends each of its requests.
type link struct {
	*Service
	fleet   *fleet.Fleet
	runOn   RunOn
	streams streams
}

// Link has a station serve its hosts, and a joined host send its requests to the station.
func (s *Service) Link(f *fleet.Fleet, runOn RunOn) {
	l := &link{Service: s, fleet: f, runOn: runOn}
	s.link = l
	performAtStation.Handle(f, func(ctx context.Context, from string, call Call) (answer[Reply], error) {
		return answerOf(l.performFor(ctx, from, call))
	})
	l.carryModels()
}

// joined reports whether the broker is another computer's.
func (s *Service) joined() bool { return s.link != nil && s.link.fleet.Joined() }

func (l *link) performFor(ctx context.Context, host string, call Call) (Reply, error) {
	t, err := l.find(call.Operation)
	if err != nil {
		return Reply{}, err
	}
	action, claimed := l.Action(t), call.Caller
	action.FromHost = true
	if call.Caller, err = l.vouch(ctx, host, claimed); err != nil {
		action.Caller, action.Arguments = l.named(host, claimed, journal.Caller{}), call.Arguments
		return Reply{}, errors.Join(err, l.Gate.Reject(ctx, action, fault.Public(err).Message))
	}
	return l.perform(ctx, t, action, call)
}

// vouch returns a host's caller as far as the station can stand behind it.
func (l *link) vouch(ctx context.Context, host string, claimed journal.Caller) (journal.Caller, error) {
	if claimed.Message != "" {
		run, err := l.runOn(ctx, host, claimed.Message)
		return l.named(host, claimed, run), err
	}
	known := journal.Caller{Project: claimed.Project, Provider: capability.Provider(clip.Bytes(string(claimed.Provider), maxClaim))}
	return l.named(host, claimed, known), l.Settings.View().CheckSpeaksFor(host, claimed.Project)
}

// named adds the names that only the host knows. They bear its own, so that a person
// sees who asks, and an answer for one host's session covers no other's.
func (l *link) named(host string, claimed, known journal.Caller) journal.Caller {
	known.Route, known.Client = journal.RouteEndpoint, l.fleet.Name(host)+": "+cmp.Or(clip.Bytes(claimed.Client, maxClaim), "an agent")
	if claimed.Session != "" {
		known.Session = host + ":" + clip.Bytes(claimed.Session, maxClaim)
	}
	return known
}

// refer is Perform on a joined host.
func (l *link) refer(ctx context.Context, t Tool, call Call) (Reply, error) {
	action := l.Action(t)
	action.Caller, action.Arguments = call.Caller, call.Arguments
	call.Caller = l.Gate.Referrer(action)
	if call.Running != nil {
		call.Running() // from here on it may be
	}
	ctx, cancel := context.WithTimeout(ctx, gate.EndpointHold+replyTime+linkSlack)
	defer cancel()
	answered, err := performAtStation.Call(ctx, l.fleet, call)
	switch {
	case err == nil:
		return answered.result()
	case fleet.Interrupted(err):
		return Reply{}, fault.New(fault.Unavailable, "The station, which makes this request, did not answer. The outcome is unknown: the request may have taken effect, so Interlock did not repeat it.")
	}
	err = withoutStation(err)
	action.Caller = call.Caller
	return Reply{}, errors.Join(err, l.Gate.Reject(ctx, action, err.Error()))
}

func withoutStation(err error) error {
	return fault.New(fault.Unavailable, "Only the station has the credential for this, and it has not taken the request. %s", fault.Public(err).Message)
}

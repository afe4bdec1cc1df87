package task

import (
	"context"
	"crypto/rand"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
)

var (
	checkOnHost = fleet.HostRequest[Need, []Cause]{Name: "task.check", Needs: fleet.Tasks}
	// A host that takes no Tasks says so as the message's end: it alone knows whether it ran this one before.
	deliverToHost   = fleet.Mail[Delivery]{Name: "task.deliver"}
	stopOnHost      = fleet.HostRequest[string, struct{}]{Name: "task.stop"}
	reportAtStation = fleet.StationRequest[Progress, struct{}]{Name: "task.report"}
)

// Link lets a station's Tasks run on its hosts, and this host's runner serve its station.
// A host calls catchUp before it takes a message, for whatever else a run must find up to date.
func Link(f *fleet.Fleet, s *Service, r *Runner, catchUp func(context.Context) error) {
	s.Remote = func(id string) (Host, error) { return joinedHost{f, id}, f.Reach(id) }
	s.Accepts = func(id string) error { return f.Accepts(id, fleet.Tasks) }
	s.Identify = func(idOrName string) (id, name string) {
		if host, err := f.Host(idOrName); err == nil {
			return host.ID, host.Name
		}
		return idOrName, idOrName
	}
	reportAtStation.Handle(f, func(ctx context.Context, from string, p Progress) (struct{}, error) {
		return struct{}{}, s.Report(ctx, from, p)
	})
	f.FollowHosts("task.hosts", s.resumeOn)

	r.Accepts = func() error { return f.Accepts(r.Store.Host, fleet.Tasks) }
	ownReport := r.Report
	r.Report = func(ctx context.Context, p Progress) error {
		if !f.Joined() {
			return ownReport(ctx, p)
		}
		_, err := reportAtStation.Call(ctx, f, p)
		return err
	}
	checkOnHost.Handle(f, r.Check)
	deliverToHost.Handle(f, func(ctx context.Context, d Delivery) error {
		if err := catchUp(ctx); err != nil {
			return err
		}
		return r.Deliver(ctx, d)
	})
	deliverToHost.Settled(f, func(ctx context.Context, _ string, d Delivery, failure error) error {
		if failure == nil {
			return nil
		}
		s.retry.later(s.Resume)
		if _, err := s.amend(ctx, d.Message, func(m *Message) { m.Cause = m.waitsBecause(failure) }); !fault.Is(err, fault.NotFound) {
			return err
		}
		return nil
	})
	stopOnHost.Handle(f, func(ctx context.Context, message string) (struct{}, error) {
		return struct{}{}, r.Stop(ctx, message)
	})
	f.FollowStation("task.ends", r.Recover)
	f.WhenRevoked(r.abandon)
}

// abandon ends the runs of a revoked host, which nobody could watch or stop any more.
func (r *Runner) abandon(context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, running := range r.runs {
		running.stop(cause(CauseDeclined, capability.LayerTransport, "The station has revoked this host."))
	}
	return nil
}

// joinedHost is a [Host] at the other end of the link. It judges nothing by older settings than the station's.
type joinedHost struct {
	fleet *fleet.Fleet
	id    string
}

func (h joinedHost) Check(ctx context.Context, need Need) ([]Cause, error) {
	if err := h.fleet.AwaitSettings(ctx, h.id); err != nil {
		return nil, err
	}
	return checkOnHost.Call(ctx, h.fleet, h.id, need)
}

// Deliver posts each time under a new id: the runner knows a message that it has had, and tells its end again.
func (h joinedHost) Deliver(ctx context.Context, d Delivery) error {
	if err := h.fleet.AwaitSettings(ctx, h.id); err != nil {
		return err
	}
	return deliverToHost.Post(ctx, h.fleet, h.id, rand.Text(), d)
}

func (h joinedHost) Stop(ctx context.Context, message string) error {
	_, err := stopOnHost.Call(ctx, h.fleet, h.id, message)
	return err
}

package task

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/fleet"
)

var (
	checkOnHost = fleet.HostRequest[Need, []Cause]{Name: "task.check", Needs: fleet.Tasks}
	// A host that takes no Tasks says so as the message's end: it alone knows whether it ran this one before.
	deliverToHost = fleet.HostRequest[Delivery, struct{}]{Name: "task.deliver"}
	stopOnHost    = fleet.HostRequest[string, struct{}]{Name: "task.stop"}
	// tellHost is about a Task, whose host has a message or a stop to be told of.
	tellHost = fleet.Errand{Name: "task.tell"}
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
	s.queue = func(host, task string) bool { return tellHost.Post(f, host, task) }
	tellHost.Handle(f, s.tellHost)
	reportsToStation.Handle(f, s.takeReports)
	f.FollowHosts(s.resumeOn)

	r.Accepts = func() error { return f.Accepts(r.Store.Host, fleet.Tasks) }
	ownReport, reports := r.Report, &outbox{store: r.Store}
	r.Report = func(ctx context.Context, p Progress) error {
		if !f.Joined() {
			return ownReport(ctx, p)
		}
		reports.put(p)
		reportsToStation.Changed(f)
		return errUnconfirmed
	}
	reportsToStation.Provide(f, reports.next, reports.confirmed)
	checkOnHost.Handle(f, r.Check)
	deliverToHost.Handle(f, func(ctx context.Context, d Delivery) (struct{}, error) {
		if err := catchUp(ctx); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, r.Deliver(ctx, d)
	})
	stopOnHost.Handle(f, func(ctx context.Context, message string) (struct{}, error) {
		return struct{}{}, r.Stop(ctx, message)
	})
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

func (h joinedHost) Deliver(ctx context.Context, d Delivery) error {
	if err := h.fleet.AwaitSettings(ctx, h.id); err != nil {
		return err
	}
	_, err := deliverToHost.Call(ctx, h.fleet, h.id, d)
	return err
}

func (h joinedHost) Stop(ctx context.Context, message string) error {
	_, err := stopOnHost.Call(ctx, h.fleet, h.id, message)
	return err
}

package relay

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/upstream"
)

// Process is a connected server's state.
type Process struct {
	Name     string            `json:"name"`
	Digest   capability.Digest `json:"digest"`
	State    upstream.State    `json:"state"`
	Since    time.Time         `json:"since,omitzero"`
	PID      int               `json:"pid,omitzero"`
	Restarts int               `json:"restarts,omitzero"`
	Layer    capability.Layer  `json:"layer,omitzero"` // of its last failure
	Error    string            `json:"error,omitzero"`
}

func (s *server) describe() Process {
	status := s.process.Status()
	p := Process{Name: s.Name, Digest: s.Digest, State: status.State, Since: status.Since, PID: status.PID, Restarts: status.Restarts}
	if status.Failure != nil {
		p.Layer, p.Error = status.Failure.Layer, status.Failure.Message
	}
	return p
}

// Processes returns the state of each approved server that the actor may know of.
func (r *Relay) Processes(actor account.Actor) ([]Process, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	processes := []Process{}
	for _, s := range r.index.Load().servers {
		if !actor.IsAgent() || s.serves(actor.Project) {
			processes = append(processes, s.describe())
		}
	}
	return processes, nil
}

func (r *Relay) approved(actor account.Actor, name string) (*server, error) {
	if s := r.index.Load().server(name); s != nil && (!actor.IsAgent() || s.serves(actor.Project)) {
		return s, nil
	}
	return nil, fault.New(fault.NotFound, "There is no approved server %.64q behind the endpoint.", name)
}

// Order is something to do to a server's process.
type Order string

// The orders. A stopped server starts again at its next use.
const (
	Start   Order = "start"
	Stop    Order = "stop"
	Restart Order = "restart"
)

// Control records the order and carries it out. A start that fails is no error: the state says so.
func (r *Relay) Control(ctx context.Context, actor account.Actor, name string, order Order) (Process, error) {
	if err := actor.NeedOrAgent(account.ManageAgent); err != nil {
		return Process{}, err
	}
	if order != Start && order != Stop && order != Restart {
		return Process{}, fault.Field("order", "The order must be start, stop or restart.")
	}
	s, err := r.approved(actor, name)
	if err != nil {
		return Process{}, err
	}
	if verdict := r.Settings.View().Stack(actor.Project).Decide(s.subject("")); verdict.Decision == policy.Deny && (order != Stop || actor.IsAgent()) {
		return Process{}, fault.New(fault.Forbidden, "%s", verdict.Reason)
	}
	if _, err := r.Journal.Append(ctx, journal.Event{
		Area: journal.AreaCatalog, Kind: journal.KindChange, Name: s.Name, Preview: "Ordered its process to " + string(order), Actor: actor.Label(),
		Caller: journal.Caller{Project: actor.Project}, Uses: []journal.Identity{{Kind: capability.MCP, Name: s.Name, Digest: s.Digest}},
	}); err != nil {
		return Process{}, err
	}
	if order != Start {
		s.process.Stop()
	}
	if order != Stop && s.process.Start(ctx) != nil && ctx.Err() != nil {
		return Process{}, context.Cause(ctx)
	}
	return s.describe(), nil
}

package task

import (
	"cmp"
	"context"
	"math"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// Destination is where a Task might run. An empty field stays as it is.
type Destination struct {
	Host     string              `json:"host,omitzero"`
	Provider capability.Provider `json:"provider,omitzero"`
}

// Readiness is what a host said, when asked, of running a Task.
type Readiness struct {
	Destination
	Selections []catalog.Ref `json:"selections,omitempty"` // those that were checked
	Missing    []Cause       `json:"missing,omitempty"`
}

// Ready reports whether nothing is known to stand in the way. Only a run shows whether the provider is signed in.
func (r Readiness) Ready() bool { return len(r.Missing) == 0 }

// Check asks a host what a run would lack there. An empty host is this one. One that does not answer is not ready.
func (s *Service) Check(ctx context.Context, actor account.Actor, host string, need Need) (Readiness, error) {
	if err := cmp.Or(actor.Need(account.ManageAgent), checkProvider(need.Provider)); err != nil {
		return Readiness{}, err
	}
	host, _ = s.identify(host)
	ready := Readiness{Destination: Destination{host, need.Provider}, Selections: need.Selections}
	target, err := s.host(host)
	if fault.Is(err, fault.NotFound) {
		return Readiness{}, err
	}
	if err := s.declines(host); err != nil {
		ready.Missing = []Cause{*declined(err)}
		return ready, nil
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, hostPatience)
		defer cancel()
		ready.Missing, err = target.Check(ctx, need)
	}
	if err != nil {
		ready.Missing = []Cause{*cause(CauseOffline, capability.LayerTransport, "The host did not answer, so what it has is unknown. %s", fault.Public(err).Message)}
	}
	var missing []Cause
	for _, why := range ready.Missing[:min(len(ready.Missing), maxMissing)] {
		missing = append(missing, s.heard(why))
	}
	ready.Missing = missing
	return ready, nil
}

// PreviewHandoff checks a destination for the Task's project and for the selections of its last message that has any.
func (s *Service) PreviewHandoff(ctx context.Context, actor account.Actor, task string, to Destination) (Readiness, error) {
	t, err := s.Get(ctx, actor, task)
	if err := cmp.Or(actor.Need(account.ManageAgent), err, t.takesMessages()); err != nil {
		return Readiness{}, err
	}
	latest, err := messagesOf(s.Store.Read.SentMessages(ctx, db.SentMessagesParams{Task: task, Seq: math.MaxInt64, Limit: historyMessages}))
	if err != nil {
		return Readiness{}, err
	}
	need := Need{Project: t.Project, Provider: cmp.Or(to.Provider, t.Provider)}
	// What was refused may have selected something that is gone, and would then bind the Task for good.
	if i := slices.IndexFunc(latest, func(m stored) bool { return len(m.Selections) > 0 && m.Status != Refused }); i >= 0 {
		need.Selections = latest[i].Selections
	}
	return s.Check(ctx, actor, cmp.Or(to.Host, t.Host), need)
}

// Handoff moves a Task to another host or provider, if that is ready; otherwise the
// Task stays, and the result says what is missing. The conversation moves, as text
// for the new session. The working files do not.
func (s *Service) Handoff(ctx context.Context, actor account.Actor, task string, to Destination) (Readiness, error) {
	ready, err := s.PreviewHandoff(ctx, actor, task, to)
	if err != nil || !ready.Ready() {
		return ready, err
	}
	_, name := s.identify(ready.Host)
	err = s.change(ctx, task, func(tx *store.Tx, t *Task) error {
		if t.Host == ready.Host && t.Provider == ready.Provider {
			return nil
		}
		if err := t.idle(); err != nil {
			return err
		}
		if t.Provider != ready.Provider {
			t.Model = ""
		}
		t.Host, t.Provider = ready.Host, ready.Provider
		return s.note(tx, actor, t, "Handed a Task to "+t.Provider.Title()+" on "+name)
	})
	return ready, err
}

package task

import (
	"cmp"
	"context"
	"slices"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/provider"
	"interlock/store"
)

const (
	maxParts = 2000
	maxCause = 4 << 10
)

// Report takes a host's word on a message that was sent to it. The caller vouches
// for the host's id. A report that is old, repeated or about a deleted Task changes
// nothing. After a fault.Invalid or fault.Forbidden, repeating it is pointless.
func (s *Service) Report(ctx context.Context, host string, p Progress) error {
	if err := p.check(); err != nil {
		return err
	}
	p.Reply = slices.Clone(p.Reply)
	if host != s.Store.Host { // which does not know all of the station's secrets
		for i := range p.Reply {
			p.Reply[i].Text = s.Vault.RedactKnown(p.Reply[i].Text)
		}
		if p.Cause != nil {
			p.Cause = new(s.heard(*p.Cause))
		}
	}
	if p.Version == lastVersion { // its host no longer knows what was used
		if m, err := readMessage(ctx, s.Store.Read, p.Message); err == nil {
			p.Used = used(ctx, s.Journal, m.ID, m.Selections)
		}
	}
	var t Task
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		m, err := readMessage(ctx, tx.Queries, p.Message)
		if err != nil {
			return err
		}
		if t, err = readTask(ctx, tx.Queries, m.Task); err != nil {
			return err
		}
		execution := t.execution(m.Execution)
		if execution == nil || execution.Host != host {
			return fault.New(fault.Forbidden, "That message was not sent to this host.")
		}
		if m.Status.Ended() || p.Version <= m.Version {
			return nil
		}
		m.take(p.State)
		if p.Session.ID != "" {
			execution.Session = p.Session
		}
		t.Status, t.Updated = m.Status, time.Now()
		err = updateMessage(ctx, tx, m)
		if m.Status == Failed || m.Status == Refused {
			err = cmp.Or(err, withdraw(ctx, tx, t.ID))
		}
		return cmp.Or(err, advance(ctx, tx, &t), putTask(ctx, tx, &t))
	})
	switch {
	case fault.Is(err, fault.NotFound):
		return nil
	case err == nil && p.Status.Ended() && t.Status == Sent:
		s.dispatch(ctx, t.ID)
	}
	return err
}

// withdraw ends the messages behind one that failed: they were written in the belief that it would not.
func withdraw(ctx context.Context, tx *store.Tx, task string) error {
	behind, err := messagesOf(tx.OpenMessages(ctx, task))
	for i := 0; i < len(behind) && err == nil; i++ {
		behind[i].Status = Stopped
		behind[i].Cause = cause(CauseWithdrawn, capability.LayerExecution, "It was not run, because the message before it did not succeed.")
		err = updateMessage(ctx, tx, behind[i])
	}
	return err
}

// take keeps what a host that has restarted no longer knows.
func (m *Message) take(next State) {
	if len(next.Reply) == 0 {
		next.Reply = m.Reply
	}
	if next.Started.IsZero() {
		next.Started = m.Started
	}
	next.Used = slices.DeleteFunc(slices.Clone(m.Selections), func(ref catalog.Ref) bool { return !slices.Contains(next.Used, ref) })
	m.State, m.Held = next, false
}

func (p *Progress) check() error {
	size := 0
	for _, part := range p.Reply {
		size += len(part.Text)
	}
	switch {
	case p.Status != Running && !p.Status.Ended():
		return fault.New(fault.Invalid, "A host cannot report the status %.40q.", p.Status)
	case p.Session.ID != "" && !provider.IsWord(p.Session.ID):
		return fault.New(fault.Invalid, "The report's session id is malformed.")
	case size > 2*MaxReply || len(p.Reply) > 2*maxParts || p.Cause != nil && len(p.Cause.Text)+len(p.Cause.Code)+len(p.Cause.Layer) > 2*maxCause:
		return fault.New(fault.Invalid, "The report is larger than any that a host makes.")
	}
	return nil
}

package task

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/store"
)

const (
	// hostPatience bounds one call of a host.
	hostPatience = 10 * time.Second
)

// advance gives the oldest unfinished message its turn, and brings the Task's status up to date.
func advance(ctx context.Context, tx *store.Tx, t *Task) error {
	open, err := tx.OpenMessages(ctx, t.ID)
	if err != nil || len(open) == 0 {
		return err
	}
	if t.Status = Status(open[0].Status); t.Status != Queued {
		return nil
	}
	m, err := messageOf(open[0])
	if err != nil {
		return err
	}
	t.Status, m.Status, m.Execution = Sent, Sent, t.current().ID
	return updateMessage(ctx, tx, m)
}

// dispatch tells a Task's host what it may not know yet. Hosts ignore what they
// have heard before, so it is safe at any time.
func (s *Service) dispatch(ctx context.Context, task string) {
	s.surely(ctx, func(ctx context.Context) error {
		if t, err := readTask(ctx, s.Store.Read, task); err == nil && s.queue != nil && s.queue(t.Host, task) {
			return nil
		}
		if err := s.tellHost(ctx, task); !fault.Is(err, fault.Unavailable) { // which the message shows, until its host is back
			return err
		}
		return nil
	})
}

// surely does the work now and, if this computer's database fails it, again in the background.
func (s *Service) surely(ctx context.Context, work func(context.Context) error) {
	if err := work(ctx); err != nil {
		if ctx.Err() == nil {
			slog.Warn("a Task's host is not told yet", "error", err)
		}
		s.retries.Retry(work)
	}
}

func (s *Service) tellHost(ctx context.Context, task string) error {
	open, err := messagesOf(s.Store.Read.OpenMessages(ctx, task))
	if err != nil || len(open) == 0 {
		return err
	}
	m := open[0]
	t, err := readTask(ctx, s.Store.Read, task)
	if err != nil {
		return err
	}
	execution := t.execution(m.Execution)
	giveUp := func(why *Cause) error {
		return s.Report(ctx, execution.Host, lastWord(m.ID, Failed, why))
	}
	limited, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	host, err := s.host(execution.Host)
	switch {
	case fault.Is(err, fault.NotFound) && m.Held:
		return s.Report(ctx, execution.Host, lastWord(m.ID, Refused, cause(CauseOffline, capability.LayerTransport, "Its host has left this station, and never got the message. Hand the Task to another host.")))
	case fault.Is(err, fault.NotFound):
		return giveUp(cause(CauseOffline, capability.LayerTransport, "Its host has left this station, and what became of the message there is unknown. Hand the Task to another host."))
	case err != nil:
	case m.StoppedBy != "":
		err = host.Stop(limited, m.ID)
	case m.Status == Sent:
		text, unsealErr := s.Vault.Unseal(sealLabel(m.ID), m.sealed)
		if unsealErr != nil {
			return giveUp(cause(CauseInterrupted, capability.LayerTransport, "The message cannot be decrypted with this station's key. Write it again."))
		}
		delivery := Delivery{
			Need: Need{t.Project, execution.Provider, m.Selections}, Task: t.ID, Execution: execution.ID, Message: m.ID,
			Author: m.Author, Model: t.Model, Session: execution.Session, Text: string(text),
		}
		if delivery.History, delivery.Unfinished, err = s.history(ctx, m); err != nil {
			return err
		}
		if m.Held {
			if m.Message, err = s.amend(ctx, m.ID, func(m *Message) { m.Held = false }); err != nil || !m.Status.Open() {
				return err
			}
		}
		err = host.Deliver(limited, delivery)
	}
	return cmp.Or(s.holdUp(ctx, m.Message, err), err)
}

// holdUp shows why a message waits or, after no failure, that it no longer does.
func (s *Service) holdUp(ctx context.Context, was Message, failure error) error {
	if why := was.waitsBecause(failure); why == was.Cause || why != nil && was.Cause != nil && *why == *was.Cause {
		return nil
	}
	_, err := s.amend(ctx, was.ID, func(m *Message) { m.Cause = m.waitsBecause(failure) })
	return err
}

// waitsBecause says what is known of a message whose host was not reached, and no more.
func (m *Message) waitsBecause(failure error) *Cause {
	var known string
	switch {
	case failure == nil:
		return nil
	case m.Held:
		known = "The message has not left the station. It runs when the host is back, unless you stop it first."
	case m.StoppedBy != "":
		known = "The host has not confirmed the stop, so the run may be going on. Interlock keeps trying."
	case m.Status == Running:
		known = "The run may be going on there. The rest of its reply arrives when the host is back."
	default:
		known = "The message may have arrived. Interlock keeps trying, and it runs at most once."
	}
	return cause(CauseOffline, capability.LayerTransport, "%s %s", fault.Public(failure).Message, known)
}

// amend changes a message unless it has ended, and returns it.
func (s *Service) amend(ctx context.Context, id string, edit func(*Message)) (Message, error) {
	var m stored
	err := s.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if m, err = readMessage(ctx, tx.Queries, id); err != nil || !m.Status.Open() {
			return err
		}
		edit(&m.Message)
		tx.Signal(Topic)
		return updateMessage(ctx, tx, m)
	})
	return m.Message, err
}

// Resume tells the hosts of every unfinished message again. Call it when the station has started.
func (s *Service) Resume(ctx context.Context) { s.resumeOn(ctx, "") }

// resumeOn is Resume for one host that has come or gone, or for all. A slow host holds up no other.
func (s *Service) resumeOn(ctx context.Context, host string) {
	s.surely(ctx, func(ctx context.Context) error {
		tasks, err := s.Store.Read.TasksWithOpenMessages(ctx)
		var telling sync.WaitGroup
		for _, task := range tasks {
			if t, err := readTask(ctx, s.Store.Read, task); host == "" || err != nil || t.Host == host {
				telling.Go(func() { s.dispatch(ctx, task) })
			}
		}
		telling.Wait()
		return err
	})
}

// Close ends the retries.
func (s *Service) Close() { s.retries.Dismiss() }

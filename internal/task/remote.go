package task

import (
	"cmp"
	"context"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

// maxMissing is more causes than a check can find.
const maxMissing = 2 * MaxSelections

func (s *Service) host(id string) (Host, error) {
	switch {
	case id == s.Store.Host:
		return s.Local, nil
	case s.Remote == nil:
		return nil, fault.New(fault.NotFound, "There is no host %q.", id)
	}
	return s.Remote(id)
}

// identify finds a host by its id or name. An empty one is this computer.
func (s *Service) identify(host string) (id, name string) {
	if host = cmp.Or(strings.TrimSpace(host), s.Store.Host); s.Identify == nil {
		return host, host
	}
	return s.Identify(host)
}

// declines returns a fault.Forbidden if the host is known to take no Tasks.
func (s *Service) declines(host string) error {
	if s.Accepts != nil {
		if err := s.Accepts(host); fault.Is(err, fault.Forbidden) {
			return err
		}
	}
	return nil
}

func declined(err error) *Cause {
	return cause(CauseDeclined, capability.LayerExecution, "%s", fault.Public(err).Message)
}

// heard bounds another host's cause, and masks the secrets that only the station knows.
func (s *Service) heard(c Cause) Cause {
	const maxWord = 64
	return Cause{Code(clip.Bytes(string(c.Code), maxWord)), capability.Layer(clip.Bytes(string(c.Layer), maxWord)), clip.Bytes(s.Vault.RedactKnown(c.Text), 2*maxCause)}
}

// RunOn returns a message's run as the station has it on record, or a fault.Forbidden unless
// that is under way on the host with that id. So a host can name a run, but not make one up.
func (s *Service) RunOn(ctx context.Context, host, message string) (journal.Caller, error) {
	m, err := readMessage(ctx, s.Store.Read, message)
	var t Task
	if err == nil {
		t, err = readTask(ctx, s.Store.Read, m.Task)
	}
	if err != nil && !fault.Is(err, fault.NotFound) {
		return journal.Caller{}, err
	}
	execution := t.execution(m.Execution)
	if execution == nil || execution.Host != host || !m.Status.Open() || m.StoppedBy != "" {
		return journal.Caller{}, fault.New(fault.Forbidden, "The station has no such run under way on this host. It has ended, or was stopped.")
	}
	return journal.Caller{Provider: execution.Provider, Project: t.Project, Task: t.ID, Execution: execution.ID, Message: m.ID}, nil
}

// concerns reports whether a host's word on the message belongs in its conversation: that
// of the host that was sent it, and the station's own, which makes the broker's requests.
func (s *Service) concerns(t *Task, m Message, host string) bool {
	execution := t.execution(m.Execution)
	return host == "" || host == s.Store.Host || execution != nil && execution.Host == host
}

package task

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/store"
)

// Outgoing is a message to send.
type Outgoing struct {
	// ID comes from [NewID], or is a draft's. Whatever is sent under one id runs at most once.
	ID         string        `json:"id,omitzero"`
	Task       string        `json:"task"`
	Text       string        `json:"text"`
	Selections []catalog.Ref `json:"selections,omitempty"` // each with its whole digest
}

// Send saves a message and, unless another is ahead of it, hands it to the Task's
// host. It does not wait for the run. What the host refuses stays in the conversation, with the cause.
func (s *Service) Send(ctx context.Context, actor account.Actor, out Outgoing) (Message, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Message{}, err
	}
	m, err := s.compose(actor, out, Queued)
	if err != nil {
		return Message{}, err
	}
	err = s.change(ctx, out.Task, func(tx *store.Tx, t *Task) error {
		switch earlier, err := readMessage(ctx, tx.Queries, m.ID); {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return err
		case earlier.Task == t.ID && earlier.Status == Draft:
			t.Drafts--
		case earlier.Task == t.ID && earlier.Text == m.Text:
			return nil
		default:
			return fault.New(fault.Conflict, "Another message was already sent under this id. Send this one anew.")
		}
		open, err := tx.OpenMessages(ctx, t.ID)
		if err := cmp.Or(err, t.takesMessages()); err != nil {
			return err
		}
		if err := s.declines(t.Host); err != nil {
			return fault.New(fault.Conflict, "%s You can hand the Task to another host.", err)
		}
		m.Held = t.Host != s.Store.Host
		if len(open) >= MaxOpen {
			return fault.New(fault.Limit, "%d messages of this Task have not ended. Wait for them, or stop them.", MaxOpen)
		}
		t.Title, t.Updated = cmp.Or(t.Title, headline(m.Text)), m.Time
		return cmp.Or(addMessage(ctx, tx, m), s.note(tx, actor, t, "Sent a message"), advance(ctx, tx, t))
	})
	if err != nil {
		return Message{}, err
	}
	ctx = context.WithoutCancel(ctx)
	s.dispatch(ctx, out.Task)
	m, err = readMessage(ctx, s.Store.Read, m.ID)
	return m.Message, err
}

func (s *Service) compose(actor account.Actor, out Outgoing, status Status) (stored, error) {
	id := cmp.Or(out.ID, NewID())
	// A browser sends each line's end as CR LF, and an editor may begin a file with a byte order mark.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(out.Text, "\ufeff"))
	switch {
	case strings.TrimSpace(text) == "":
		return stored{}, fault.Field("text", "Write a message.")
	case len(text) > MaxText:
		return stored{}, fault.Field("text", "A message has 256 KiB at most. Put the rest in a file, and name it.")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return stored{}, fault.Field("text", "The message is not UTF-8 text. Save it as UTF-8.")
	}
	selections, err := checkSelections(out.Selections)
	if err := cmp.Or(checkID(id), err); err != nil {
		return stored{}, err
	}
	m := stored{Message: Message{
		ID: id, Task: out.Task, Text: s.Vault.RedactSource(text), Selections: selections, Author: actor.Label(), Time: time.Now(), State: State{Status: status},
	}}
	if status != Draft {
		m.sealed = s.Vault.Seal(sealLabel(id), []byte(text))
	}
	return m, nil
}

func sealLabel(message string) string { return "message " + message }

// Draft saves a message for a person to send, or to discard. It runs nothing.
func (s *Service) Draft(ctx context.Context, actor account.Actor, task, text string) (Message, error) {
	m, err := s.compose(actor, Outgoing{Task: task, Text: text}, Draft)
	if err := cmp.Or(need(actor), err); err != nil {
		return Message{}, err
	}
	err = s.change(ctx, task, func(tx *store.Tx, t *Task) error {
		if err := cmp.Or(t.visibleTo(actor), t.takesMessages()); err != nil {
			return err
		}
		if t.Drafts >= MaxDrafts {
			return fault.New(fault.Limit, "%d drafts wait in this Task already. A person must send or discard some first.", MaxDrafts)
		}
		t.Drafts++
		t.Title, t.Updated = cmp.Or(t.Title, headline(m.Text)), m.Time
		return cmp.Or(addMessage(ctx, tx, m), s.note(tx, actor, t, "Drafted a message"))
	})
	return m.Message, err
}

// Discard removes a draft.
func (s *Service) Discard(ctx context.Context, actor account.Actor, task, draft string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	return s.change(ctx, task, func(tx *store.Tx, t *Task) error {
		m, err := readMessage(ctx, tx.Queries, draft)
		if err != nil || m.Task != t.ID || m.Status != Draft {
			return cmp.Or(err, fault.New(fault.Conflict, "That message is not a draft of this Task."))
		}
		t.Drafts--
		return cmp.Or(tx.DeleteMessage(ctx, draft), s.note(tx, actor, t, "Discarded a draft"))
	})
}

// Stop ends a Task's run, and withdraws the messages behind it. It does not wait
// for the host. With nothing to stop, it does nothing.
func (s *Service) Stop(ctx context.Context, actor account.Actor, task string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	err := s.change(ctx, task, func(tx *store.Tx, t *Task) error {
		open, err := messagesOf(tx.OpenMessages(ctx, t.ID))
		if err != nil || len(open) == 0 {
			return err
		}
		for _, m := range open {
			if m.StoppedBy = actor.Label(); m.Status == Queued || m.Held {
				m.Status, m.Cause = Stopped, nil
			}
			if err := updateMessage(ctx, tx, m); err != nil {
				return err
			}
		}
		if open[0].Held {
			t.Status = Stopped
		}
		return s.note(tx, actor, t, "Stopped a run")
	})
	if err == nil {
		s.dispatch(context.WithoutCancel(ctx), task)
	}
	return err
}

// Message returns one message as it stands.
func (s *Service) Message(ctx context.Context, actor account.Actor, id string) (Message, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Message{}, err
	}
	m, err := readMessage(ctx, s.Store.Read, id)
	return m.Message, err
}

// Await returns the message once it has ended or has a Version past the given one,
// or as it stands when patience is over.
func (s *Service) Await(ctx context.Context, actor account.Actor, id string, version int64, patience time.Duration) (Message, error) {
	changes, over := s.Store.Listen(), time.After(patience)
	defer changes.Close()
	for {
		m, err := s.Message(ctx, actor, id)
		if err != nil || m.Status.Ended() || m.Version > version {
			return m, err
		}
		for !slices.Contains(changes.Take(), Topic) {
			select {
			case <-changes.Ready:
			case <-over:
				return m, nil
			case <-ctx.Done():
				return m, ctx.Err()
			}
		}
	}
}

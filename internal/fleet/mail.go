package fleet

import (
	"context"
	"database/sql"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// MaxMail bounds one piece of mail, in bytes of JSON. For more, post a reference and
// let the handler fetch the rest with a [StationRequest].
const MaxMail = 700 << 10

const opMail = "link.mail"

// Mail is something that the station leaves for a host, which may be offline. It
// waits in JetStream, sealed. Each host gets its mail in order and one piece at a
// time, so a handler starts long work and returns.
//
// A host remembers the ids that it has handled, so posting one again is harmless.
// JetStream's files are in no backup: keep what must not be lost in the database.
type Mail[T any] struct {
	Name  string
	Needs Consent
	// AtMostOnce is for a handler that must not run again after a crash in the middle of
	// it. The mail then fails. Otherwise the handler runs until it has returned once.
	AtMostOnce bool
}

// mailbox is what this computer does with one kind of mail.
type mailbox struct {
	needs      Consent
	atMostOnce bool
	handle     func(ctx context.Context, body []byte) error
	settled    func(ctx context.Context, host string, body []byte, failure error) error
}

// letter is one piece of mail.
type letter struct {
	Kind string         `json:"kind"`
	ID   string         `json:"id"`
	Body jsontext.Value `json:"body"`
}

func (l letter) key() string { return l.Kind + " " + l.ID }

// delivery is a host's last word on a letter.
type delivery struct {
	Failure string `json:"failure,omitzero"`
}

func (m Mail[T]) box(f *Fleet) *mailbox {
	if f.mail[m.Name] == nil {
		f.mail[m.Name] = &mailbox{needs: m.Needs, atMostOnce: m.AtMostOnce}
	}
	return f.mail[m.Name]
}

// Handle says what this computer does with the mail. Its error is final, unless the
// connection broke meanwhile and the mail is not AtMostOnce.
func (m Mail[T]) Handle(f *Fleet, handle func(context.Context, T) error) {
	m.box(f).handle = func(ctx context.Context, body []byte) error {
		content, err := decode[T](body)
		if err != nil {
			return err
		}
		return handle(ctx, content)
	}
}

// Settled says what the station does once a host has handled the mail, with the
// handler's error if it failed. It may hear of one piece twice.
func (m Mail[T]) Settled(f *Fleet, settled func(ctx context.Context, host string, content T, failure error) error) {
	m.box(f).settled = func(ctx context.Context, host string, body []byte, failure error) error {
		content, err := decode[T](body)
		if err != nil {
			return nil //nolint:nilerr // it was posted by another version, and would hold up the rest for ever
		}
		return settled(ctx, host, content, failure)
	}
}

// Post returns once the mail is stored for the host with that id. Mail for this
// computer is handled before it returns.
func (m Mail[T]) Post(ctx context.Context, f *Fleet, host, id string, content T) error {
	if err := f.Accepts(host, m.Needs); err != nil {
		return err
	}
	body, err := encode(content)
	if err != nil {
		return err
	}
	if len(body) > MaxMail {
		return fault.New(fault.Limit, "It has %d KiB, and the link keeps at most %d KiB at a time for a host.", len(body)>>10, MaxMail>>10)
	}
	l := letter{m.Name, id, body}
	if host == f.Store.Host {
		return f.deliver(ctx, f.local(&f.atHost), host, l)
	}
	return f.post(ctx, host, l)
}

func (f *Fleet) carryMail() {
	f.atHost.handlers[opMail] = f.oneAtATime(opMail, typed(f.receiveMail))
	f.atStation.duties = append(f.atStation.duties, duty{name: opMail, problem: concern{kind: ProblemMail}, prepare: func(s *session) func(context.Context) error {
		return func(ctx context.Context) error { return f.drainMail(ctx, s) }
	}})
}

// deliver hands a letter over. After an error it is still to be delivered.
func (f *Fleet) deliver(ctx context.Context, call caller, host string, l letter) error {
	result, err := invoke[delivery](ctx, call, opMail, l)
	box := f.mail[l.Kind]
	if err != nil || box == nil || box.settled == nil {
		return err
	}
	var failure error
	if result.Failure != "" {
		failure = fault.New(fault.Conflict, "%s", clip.Bytes(result.Failure, maxRemoteText))
	}
	return box.settled(ctx, host, l.Body, failure)
}

func (f *Fleet) receiveMail(ctx context.Context, _ string, l letter) (result delivery, err error) {
	if result.Failure, err = f.Store.Read.HandledMail(ctx, l.key()); !errors.Is(err, sql.ErrNoRows) {
		return result, err
	}
	box := f.mail[l.Kind]
	if box == nil || box.handle == nil {
		return delivery{"That computer's Interlock is too old for this. Update it."}, nil
	}
	if err := f.Accepts(f.Store.Host, box.needs); err != nil {
		return delivery{err.Error()}, nil //nolint:nilerr // the refusal is the answer
	}
	if box.atMostOnce {
		if err := f.rememberMail(ctx, l, "Interlock stopped on that computer while it was handling this. It may have taken effect, so it is not tried again."); err != nil {
			return result, err
		}
		ctx = context.WithoutCancel(ctx) // it has one chance, which a broken connection must not spoil
	}
	if err := box.handle(ctx, l.Body); err != nil {
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		result.Failure = told(err).Message
	}
	return result, f.rememberMail(context.WithoutCancel(ctx), l, result.Failure)
}

func (f *Fleet) rememberMail(ctx context.Context, l letter, failure string) error {
	return f.Store.Write(ctx, func(tx *store.Tx) error {
		return tx.PutHandledMail(ctx, db.PutHandledMailParams{ID: l.key(), Failure: failure})
	})
}

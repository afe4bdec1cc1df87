package gate

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/store"
)

// MaxNote is the length, in characters, of the longest note for an agent.
const MaxNote = 500

var errNotWaiting = fault.New(fault.NotFound, "That Ask is not waiting: it was answered or withdrawn, or its time ran out.")

// Answer gives the Ask with that id its one answer. It is recorded, and for Always
// the Ask's rules are saved, before any call hears of it.
func (a *Asks) Answer(ctx context.Context, actor account.Actor, id string, choice Choice, note string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	answer := Answer{Choice: choice, By: actor.Label(), Note: strings.TrimSpace(note)}
	if utf8.RuneCountInString(answer.Note) > MaxNote {
		return fault.Field("note", "A note can have %d characters at most.", MaxNote)
	}
	for _, ask := range a.link.Waiting() {
		if ask.ID == id {
			return a.answerOnHost(ctx, actor, ask, answer)
		}
	}
	ask, err := a.claim(actor, id, choice)
	if err != nil {
		return err
	}
	err = a.save(ctx, actor, ask, answer)

	a.mu.Lock()
	defer a.mu.Unlock()
	if ask.answering = false; err == nil {
		a.deliver(ask, answer)
	}
	a.remembered.forgetClosed(a.settings.View().Access) // its area may have closed while the answer was saved
	return err
}

// claim makes this answer the first.
func (a *Asks) claim(actor account.Actor, id string, choice Choice) (*open, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.open, func(o *open) bool { return o.shown.ID == id && !o.answering })
	if i < 0 {
		return nil, errNotWaiting
	}
	ask := a.open[i]
	if ask.question.Area == capability.AreaSnapshots {
		if err := actor.Need(account.Administer); err != nil {
			return nil, err
		}
	}
	if err := ask.shown.permits(actor, choice); err != nil {
		return nil, err
	}
	ask.answering = true
	return ask, nil
}

func (ask Ask) permits(actor account.Actor, choice Choice) error {
	if choice == Always {
		if err := actor.Need(account.Administer); err != nil {
			return err
		}
	}
	switch {
	case !slices.Contains([]Choice{Once, Session, Always, Deny}, choice):
		return fault.Field("choice", "The answer must be once, session, always or deny.")
	case choice == Session && !ask.ForSession:
		return fault.Field("choice", "This call cannot be allowed for a session. Allow it once instead.")
	case choice == Always && len(ask.Always) == 0:
		return fault.Field("choice", "No rule can allow this call. Allow it once instead.")
	}
	return nil
}

func (a *Asks) save(ctx context.Context, actor account.Actor, ask *open, answer Answer) error {
	q := ask.question
	event := q.event(journal.KindAnswer, q.Verdict, q.Revision)
	event.Actor, event.Reason, event.Decision = answer.By, answer.describe(), answer.decision()
	a.journal.Describe(&event, q.Arguments)
	record := func(tx *store.Tx) error { return a.journal.Add(tx, event) }
	if answer.Choice != Always || a.settings.View().Adopted { // a host's rules are saved at its station
		return a.store.Write(ctx, record)
	}
	return a.grant(ctx, actor, ask.shown, record)
}

// grant saves an Ask's rules in the caller's project, unless one would be powerless there.
func (a *Asks) grant(ctx context.Context, actor account.Actor, ask Ask, also func(*store.Tx) error) error {
	project := ask.Project
	for _, grant := range ask.Always {
		if grant.Station {
			project = ""
		}
	}
	change, err := a.settings.View().PolicyChange(project, settings.Granting(ask.Always))
	if err != nil {
		return err
	}
	change.Also = also
	_, err = a.settings.Commit(ctx, actor, change)
	return err
}

// deliver needs a.mu. Deny and Always reach every call of the Ask. The other
// answers admit one, a held call before a pending one, and the rest ask again.
func (a *Asks) deliver(ask *open, answer Answer) {
	if len(ask.calls) == 0 {
		return // withdrawn while the answer was being saved
	}
	reached := ask.calls
	if answer.Choice == Once || answer.Choice == Session {
		first := max(0, slices.IndexFunc(ask.calls, func(c *call) bool { return c.wake != nil }))
		reached = ask.calls[first : first+1]
	}
	for _, c := range reached {
		q := c.question
		if answer.Choice == Session {
			a.remembered.put(q, answer, sessionLife, a.sessionKeys(ask.key, q)...)
		}
		if c.wake != nil {
			c.wake <- reply{Answer: answer}
		} else if answer.Choice == Once || answer.Choice == Deny {
			a.remembered.put(q, answer, lateLife, lateKey(ask.key, q))
		}
	}
	ask.calls = slices.DeleteFunc(slices.Clone(ask.calls), func(c *call) bool { return slices.Contains(reached, c) })
	a.close(ask, reply{})
}

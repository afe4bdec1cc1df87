package task

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/store/db"
)

// What one page of a conversation holds at most.
const (
	pageTurns = 30
	pageCalls = 300
)

// Conversation is one page of a Task, oldest first.
type Conversation struct {
	Task   Task       `json:"task"`
	Turns  []Turn     `json:"turns"`
	Drafts []Message  `json:"drafts,omitempty"`
	Asks   []gate.Ask `json:"asks,omitempty"` // that wait now
	// Calls are those of a terminal session, which has no turns.
	Calls []journal.Entry `json:"calls,omitempty"`
	// Expired, unless zero, says that the page lacks calls from up to that time.
	Expired time.Time `json:"expired,omitzero"`
	// Earlier, unless 0, is the before of the page above this one.
	Earlier int64 `json:"earlier,omitzero"`
}

// Turn is a message with what followed it.
type Turn struct {
	Message
	Items []Item `json:"items,omitempty"` // the reply and the calls, as they came
	// MoreCalls is true if only the latest calls are here. Events has the rest, under the Task.
	MoreCalls bool `json:"more_calls,omitzero"`
}

// Item is either a part of a reply or a call.
type Item struct {
	Part *Part          `json:"part,omitzero"`
	Call *journal.Entry `json:"call,omitzero"`
}

func (i Item) time() time.Time {
	if i.Call != nil {
		return i.Call.Time
	}
	return i.Part.Time
}

// WasUsed reports whether a call of the selection was observed during this message. Being selected is not use.
func (t Turn) WasUsed(ref catalog.Ref) bool {
	return slices.Contains(t.Used, ref) || slices.ContainsFunc(t.Items, func(i Item) bool { return i.Call != nil && uses(i.Call, ref) })
}

func uses(call *journal.Entry, ref catalog.Ref) bool {
	return call.Result.Confirmed() && slices.Contains(call.Uses, journal.Identity(ref))
}

// used returns the selections of which the journal has a confirmed call. They are
// kept with the message, which outlasts the detail of its calls.
func used(ctx context.Context, j *journal.Journal, message string, selections []catalog.Ref) []catalog.Ref {
	return slices.DeleteFunc(slices.Clone(selections), func(ref catalog.Ref) bool {
		filter := journal.Filter{Kind: journal.KindCall, Message: message, Digest: ref.Digest}
		found, _ := j.Any(ctx, filter, func(call journal.Entry) bool { return uses(&call, ref) }) // what cannot be read is not confirmed
		return !found
	})
}

// Conversation returns the newest page of a Task or, with a page's Earlier as before, the page above that.
func (s *Service) Conversation(ctx context.Context, actor account.Actor, id string, before int64) (Conversation, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Conversation{}, err
	}
	t, err := s.find(ctx, id)
	if err != nil {
		return Conversation{}, err
	}
	c := Conversation{Task: t}
	if c.Asks, err = s.Asks.List(actor); err != nil {
		return Conversation{}, err
	}
	c.Asks = slices.DeleteFunc(c.Asks, func(ask gate.Ask) bool {
		return ask.Task != id || ask.Host != "" && ask.Host != s.Store.Host && ask.Host != t.Host
	})
	kept, err := s.Journal.Storage(ctx)
	if err != nil {
		return Conversation{}, err
	}
	if t.Origin == FromTerminal {
		page, err := s.Journal.Query(ctx, journal.Filter{
			Kind: journal.KindCall, Host: t.Host, Provider: t.Provider, Session: t.Executions[0].Session.ID, Before: before, Limit: pageCalls,
		})
		slices.Reverse(page.Entries)
		if c.Calls, c.Earlier = page.Entries, page.Next; c.Earlier == 0 && !t.Created.After(kept.Expired) {
			c.Expired = kept.Expired
		}
		return c, err
	}

	drafts, draftsErr := messagesOf(s.Store.Read.DraftMessages(ctx, id))
	sent, err := messagesOf(s.Store.Read.SentMessages(ctx, db.SentMessagesParams{Task: id, Seq: cmp.Or(before, math.MaxInt64), Limit: pageTurns + 1}))
	if err := cmp.Or(draftsErr, err); err != nil {
		return Conversation{}, err
	}
	for _, draft := range drafts {
		c.Drafts = append(c.Drafts, draft.Message)
	}
	if len(sent) > pageTurns {
		sent, c.Earlier = sent[:pageTurns], sent[pageTurns-1].seq
	}
	room := pageCalls
	for i, m := range sent {
		if room <= 0 {
			c.Earlier = sent[i-1].seq
			break
		}
		turn, err := s.turn(ctx, &t, m.Message)
		if err != nil {
			return Conversation{}, err
		}
		if !m.Started.IsZero() && !m.Started.After(kept.Expired) {
			c.Expired = kept.Expired
		}
		c.Turns, room = append(c.Turns, turn), room-(len(turn.Items)-len(m.Reply))
	}
	slices.Reverse(c.Turns)
	return c, nil
}

func (s *Service) turn(ctx context.Context, t *Task, m Message) (Turn, error) {
	turn := Turn{Message: m}
	if !m.Started.IsZero() {
		page, err := s.Journal.Query(ctx, journal.Filter{Kind: journal.KindCall, Message: m.ID, Limit: pageCalls})
		if err != nil {
			return Turn{}, err
		}
		turn.MoreCalls = page.Next != 0
		for i, call := range slices.Backward(page.Entries) {
			// The run is the turn itself, and of its model requests only a refusal is news.
			if s.concerns(t, m, call.Host) && call.Route != journal.RouteTask && (call.Route != journal.RouteModel || call.Result == journal.NotRun) {
				turn.Items = append(turn.Items, Item{Call: &page.Entries[i]})
			}
		}
	}
	for i := range m.Reply {
		turn.Items = append(turn.Items, Item{Part: &m.Reply[i]})
	}
	slices.SortStableFunc(turn.Items, func(a, b Item) int { return a.time().Compare(b.time()) })
	return turn, nil
}

package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

const (
	// MaxAsks is how many Asks can wait on one computer.
	MaxAsks = 100
	// pendingLife is how long an Ask stays open after its call was told so.
	pendingLife = 10 * time.Minute
)

// Asks is the station's list of waiting Asks. Each has its row in the journal,
// whose id it bears; none outlives the process, since its caller cannot.
type Asks struct {
	store    *store.Store
	journal  *journal.Journal
	settings *settings.Settings
	vault    *vault.Vault
	link     Link

	mu         sync.Mutex
	open       []*open // oldest first
	remembered remembered
}

// open is one waiting Ask, with all the identical calls that it stands for.
type open struct {
	shown     Ask
	question  Question
	key       string
	calls     []*call // oldest first
	answering bool    // a person's answer is being saved
}

// call is one caller's part in an Ask.
type call struct {
	question Question
	until    time.Time
	wake     chan reply // nil once it was told that approval is pending
}

// reply ends a call's wait. The zero reply tells it to ask again.
type reply struct {
	Answer
	err error
}

// NewAsks returns an empty list that follows the settings.
func NewAsks(st *store.Store, j *journal.Journal, s *settings.Settings, v *vault.Vault) *Asks {
	a := &Asks{store: st, journal: j, settings: s, vault: v, link: alone{}, remembered: remembered{}}
	s.Subscribe(settings.Subscriber{Apply: a.follow})
	return a
}

// Ask implements [Asker].
func (a *Asks) Ask(ctx context.Context, q Question) (Answer, error) {
	hold := cmp.Or(q.Hold, EndpointHold)
	timeout := time.NewTimer(hold)
	defer timeout.Stop()
	key, until := a.key(q), time.Now().Add(hold)
	for {
		wake := make(chan reply, 1)
		c := &call{question: q, until: until, wake: wake}
		ask, err := a.join(ctx, key, c)
		if err != nil {
			return Answer{}, err
		}
		var got reply
		select {
		case got = <-wake:
		case <-ctx.Done():
			got = a.leave(ask, c, reply{err: fault.New(fault.Conflict, "The call was withdrawn before anybody answered.")})
		case <-timeout.C:
			got = a.leave(ask, c, unanswered(q))
		}
		if got != (reply{}) {
			return got.Answer, got.err
		}
	}
}

// unanswered is the reply when the hold is over. A hook cannot say "pending": its
// provider would run the action.
func unanswered(q Question) reply {
	if q.Route == journal.RouteHook {
		return reply{err: fault.New(fault.Unavailable, "Nobody answered in time. Tell the person that it needs their yes in Interlock's Approvals, then try again.")}
	}
	return reply{Answer: Answer{Choice: pending}}
}

// key is equal for calls that show as one Ask.
func (a *Asks) key(q Question) string {
	return a.fingerprint(q.Arguments, append(q.identity(q.Verdict),
		string(q.Route), string(q.Provider), q.Client, q.Project, q.Execution, q.Name, q.Subject.Env.Dir)...)
}

func (a *Asks) fingerprint(data []byte, texts ...string) string {
	parts := [][]byte{data}
	for _, text := range texts {
		parts = append(parts, []byte(text))
	}
	return a.vault.Fingerprint(parts...)
}

// join adds the call to its Ask, opening one if need be, unless its reply is known already.
func (a *Asks) join(ctx context.Context, key string, c *call) (*open, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := c.question
	// The settings may have changed since the verdict, too early for follow to see this call.
	if view := a.settings.View(); view.Revision != q.Revision && q.Judge(view).Decision != policy.Ask {
		c.wake <- reply{Answer: Answer{Choice: overtaken}}
		return &open{}, nil
	}
	if answer, ok := a.recall(key, q); ok {
		c.wake <- reply{Answer: answer}
		return &open{}, nil
	}
	i := slices.IndexFunc(a.open, func(o *open) bool { return o.key == key })
	if i < 0 {
		ask, err := a.create(ctx, key, q)
		if err != nil {
			return nil, err
		}
		i, a.open = len(a.open), append(a.open, ask)
	}
	ask := a.open[i]
	// A caller that tries again takes the place of its own pending call.
	ask.calls = slices.DeleteFunc(ask.calls, func(old *call) bool { return old.wake == nil && old.question.Session == q.Session })
	ask.calls = append(ask.calls, c)
	a.store.Signal(store.TopicAsks)
	return ask, nil
}

func (a *Asks) create(ctx context.Context, key string, q Question) (*open, error) {
	if err := a.link.Reachable(); err != nil {
		return nil, err
	}
	if len(a.open) >= MaxAsks {
		return nil, fault.New(fault.Limit, "%d Asks are waiting already, which is the limit. Try again once a person has answered some.", MaxAsks)
	}
	event := q.event(journal.KindAsk, q.Verdict, q.Revision)
	a.journal.Describe(&event, q.Arguments)
	entry, err := a.journal.Append(ctx, event)
	if err != nil {
		return nil, err
	}
	return &open{shown: a.show(entry, q), question: q, key: key}, nil
}

// leave ends a call's wait with why, unless a real reply got there first.
func (a *Asks) leave(ask *open, c *call, why reply) reply {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case got := <-c.wake:
		return cmp.Or(got, why)
	default:
	}
	if why.Choice != pending {
		a.drop(ask, c)
		return why
	}
	c.wake, c.until = nil, time.Now().Add(pendingLife)
	time.AfterFunc(pendingLife, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.drop(ask, c)
	})
	a.store.Signal(store.TopicAsks)
	return why
}

// drop needs a.mu. An Ask goes with its last call.
func (a *Asks) drop(ask *open, c *call) {
	if ask.calls = slices.DeleteFunc(ask.calls, func(other *call) bool { return other == c }); len(ask.calls) == 0 {
		a.close(ask, reply{})
	}
	a.store.Signal(store.TopicAsks)
}

// close needs a.mu. It takes the Ask off the list and gives its held calls the reply.
func (a *Asks) close(ask *open, with reply) {
	a.open = slices.DeleteFunc(a.open, func(other *open) bool { return other == ask })
	for _, c := range ask.calls {
		if c.wake != nil {
			c.wake <- with
		}
	}
	ask.calls = nil
	a.store.Signal(store.TopicAsks)
}

// follow closes the Asks that the new settings decide, and forgets the answers
// given for a part of the endpoint that is now closed.
func (a *Asks) follow(_, next *settings.View) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, ask := range slices.Clone(a.open) {
		if !ask.answering && ask.question.Judge(next).Decision != policy.Ask {
			a.close(ask, reply{Answer: Answer{Choice: overtaken}})
		}
	}
	a.remembered.forgetClosed(next.Access)
}

// Close denies whatever still waits.
func (a *Asks) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.open) > 0 {
		a.close(a.open[0], reply{err: fault.New(fault.Unavailable, "Interlock stopped before anybody answered.")})
	}
}

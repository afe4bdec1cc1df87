package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

const (
	maxNote          = 2000
	maxAgentRequests = 100 // open at once
)

// Request is somebody's wish that one exact identity be reviewed, with its answer.
type Request struct {
	ID int64 `json:"id"`
	Ref
	By      string    `json:"by"`
	Agent   bool      `json:"agent,omitzero"`
	Reason  string    `json:"reason,omitzero"`
	Project string    `json:"project,omitzero"` // its id
	Task    string    `json:"task,omitzero"`
	Host    string    `json:"host"`
	Origin  int64     `json:"origin,omitzero"` // its id on that host, if that is another
	Time    time.Time `json:"time"`

	Answer     State     `json:"answer,omitzero"` // StateApproved or StateRejected
	AnsweredBy string    `json:"answered_by,omitzero"`
	AnsweredAt time.Time `json:"answered_at,omitzero"`
	Note       string    `json:"note,omitzero"`
}

// Open reports whether the request still waits for its answer.
func (r Request) Open() bool { return r.Answer == "" }

// Wish says why an identity is wanted.
type Wish struct {
	Reason string `json:"reason,omitzero"`
	Task   string `json:"task,omitzero"`
}

func checkNote(field, text string) error {
	if len(text) > maxNote {
		return fault.Field(field, "The %s can have %d bytes at most.", field, maxNote)
	}
	return nil
}

// Request asks for an identity to be reviewed. Asking again stores nothing, and
// returns the earlier request, with its answer and note if it was rejected.
func (c *Catalog) Request(ctx context.Context, actor account.Actor, ref Ref, wish Wish) (Request, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return Request{}, err
	}
	if strings.TrimSpace(wish.Reason) == "" {
		return Request{}, fault.Field("reason", "Say why it is needed.")
	}
	var request *Request
	err := c.change(ctx, func(d *draft) error {
		x, err := c.indexFor(ctx, actor)
		if err != nil {
			return err
		}
		e, err := x.findFor(actor, ref)
		if err != nil {
			return err
		}
		switch e.state {
		case StateApproved:
			return fault.New(fault.Conflict, "%s is approved already.", e.Name)
		case StateRejected, StateDenied:
			if request = e.request; request == nil || request.Answer != StateRejected || !sees(actor, request) {
				return fault.New(fault.Conflict, "%s is %s. Only a person can change that.", e.Name, e.state)
			}
			return nil
		}
		request, err = c.addRequest(ctx, d, actor, e.Ref, wish)
		return err
	})
	if err != nil {
		return Request{}, err
	}
	return *request, nil
}

// addRequest returns a request that has its id once the draft is stored.
func (c *Catalog) addRequest(ctx context.Context, d *draft, actor account.Actor, ref Ref, wish Wish) (*Request, error) {
	if err := checkNote("reason", wish.Reason+wish.Task); err != nil {
		return nil, err
	}
	by, open := c.vault.Preview([]byte(actor.Label()), 100), 0
	present := make(map[Ref]bool, len(d.places))
	for _, p := range d.places {
		present[p.Ref] = true
	}
	present[ref] = true // it may be on another host alone
	for _, r := range d.requests {
		if !r.Open() || !present[r.Ref] || r.Agent != actor.IsAgent() || r.Origin != 0 {
			continue
		}
		// An agent's name is its own claim, so all of a project's agents count as one.
		if open++; r.Ref == ref && r.Project == actor.Project && (r.Agent || r.By == by) {
			return r, nil
		}
	}
	if actor.IsAgent() && open >= maxAgentRequests {
		return nil, fault.New(fault.Limit, "%d requests of agents are waiting, which is the limit. A person must answer some first.", maxAgentRequests)
	}
	request := &Request{
		Ref: ref, By: by, Agent: actor.IsAgent(), Reason: c.vault.Redact(strings.TrimSpace(wish.Reason)),
		Project: actor.Project, Task: wish.Task, Host: c.store.Host, Time: time.Now(),
	}
	d.putRequest(ctx, request)
	event := ref.event(actor, strings.TrimSpace("Requested "+ref.label()+". "+request.Reason))
	event.Task = wish.Task
	d.events = append(d.events, event)
	return request, nil
}

func (d *draft) putRequest(ctx context.Context, request *Request) {
	d.requests = append(slices.Clip(d.requests), request)
	d.write(func(tx *store.Tx) (err error) {
		request.ID, err = tx.AddRequest(ctx, encode(request))
		return err
	})
}

func (c *Catalog) answerRequests(ctx context.Context, d *draft, actor account.Actor, ref Ref, answer State, note string) {
	for i, r := range d.requests {
		if r.Open() && r.Kind == ref.Kind && r.Digest == ref.Digest {
			d.answerRequest(ctx, i, Request{Answer: answer, AnsweredBy: actor.Label(), AnsweredAt: time.Now(), Note: c.vault.Redact(note)})
		}
	}
}

// answerRequest gives the request at i the answer of another.
func (d *draft) answerRequest(ctx context.Context, i int, with Request) {
	answered := *d.requests[i]
	answered.Answer, answered.AnsweredBy, answered.AnsweredAt, answered.Note = with.Answer, with.AnsweredBy, with.AnsweredAt, with.Note
	d.requests = slices.Clone(d.requests)
	d.requests[i] = &answered
	d.write(func(tx *store.Tx) error {
		return tx.PutRequest(ctx, db.PutRequestParams{Body: encode(answered), ID: answered.ID})
	})
}

// Requests lists the requests, newest first. An agent gets those of its own project's agents.
func (c *Catalog) Requests(ctx context.Context, actor account.Actor) ([]Request, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	s, err := c.loaded(ctx)
	if err != nil {
		return nil, err
	}
	return s.requestsWhere(func(r *Request) bool { return sees(actor, r) }), nil
}

func sees(actor account.Actor, r *Request) bool {
	return !actor.IsAgent() || r.Agent && r.Project == actor.Project && r.Origin == 0
}

func (s *state) requestsWhere(keep func(*Request) bool) []Request {
	var requests []Request
	for _, r := range slices.Backward(s.requests) {
		if keep(r) {
			requests = append(requests, *r)
		}
	}
	return requests
}

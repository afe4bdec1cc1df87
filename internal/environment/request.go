package environment

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

const (
	maxWaiting  = 50
	maxAnswered = 50
	maxReason   = 1000
)

// RequestState is what became of a request.
type RequestState string

// The states.
const (
	Waiting  RequestState = "waiting"
	Accepted RequestState = "accepted"
	Declined RequestState = "declined"
)

// Request is an agent's proposal of a variable, or its wish for a secret. It does nothing until an admin accepts it.
type Request struct {
	ID int64 `json:"id"`
	Ref
	Kind   Kind         `json:"kind"`
	Value  string       `json:"value,omitzero"` // a variable's
	Reason string       `json:"reason"`
	By     string       `json:"by"`
	Time   time.Time    `json:"time"`
	State  RequestState `json:"state"`
}

func requestLabel(id int64) string { return "environment request " + strconv.FormatInt(id, 10) }

// loadRequests leaves out those that a lost key sealed.
func (s *Service) loadRequests(ctx context.Context) (requests []Request, err error) {
	rows, err := s.config.Store.Read.EnvironmentRequests(ctx)
	for _, row := range rows {
		var r Request
		if plain, err := s.config.Vault.Unseal(requestLabel(row.ID), row.Sealed); err == nil && json.Unmarshal(plain, &r) == nil {
			requests = append(requests, r)
		}
	}
	return requests, err
}

// Propose records a value for a variable of the actor's project.
func (s *Service) Propose(ctx context.Context, actor account.Actor, name, value, reason string) error {
	return s.request(ctx, actor, Request{Ref: Ref{actor.Project, name}, Kind: Variable, Value: value, Reason: reason})
}

// AskFor records that the actor's project needs a secret.
func (s *Service) AskFor(ctx context.Context, actor account.Actor, name, reason string) error {
	return s.request(ctx, actor, Request{Ref: Ref{actor.Project, name}, Kind: Secret, Reason: reason})
}

func (s *Service) request(ctx context.Context, actor account.Actor, r Request) error {
	if err := cmp.Or(actor.NeedOrAgent(account.ManageAgent), checkName(r.Name), checkValue(Variable, r.Value)); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(r.Reason) == "" || len(r.Reason) > maxReason:
		return fault.Field("reason", "Say what it is needed for, in up to %d characters.", maxReason)
	case looksSecret(r.Name, r.Value):
		return fault.Field("value", "That looks like a secret. Ask for it by name instead, and a person enters its value.")
	}
	redact := s.config.Vault.Preview
	r.Reason, r.By, r.Time, r.State = redact([]byte(r.Reason), maxReason), redact([]byte(actor.Label()), 100), time.Now(), Waiting
	return s.change(ctx, actor, func(d *draft) error {
		if was := d.namesake(r.Ref); was != nil && r.Kind == Variable && was.Kind != Variable {
			return fault.Field("name", "%s is a secret, whose value only a person enters.", was.Name)
		}
		// A request that is made again gets a new id, so that an admin accepts only the value that was shown.
		r.ID = r.Time.UnixMicro()
		if n := len(d.requests); n > 0 {
			r.ID = max(r.ID, d.requests[n-1].ID+1)
		}
		waiting, answered := 0, 0
		for _, other := range slices.Backward(slices.Clone(d.requests)) {
			switch same := other.Ref == r.Ref; {
			case same && other.State == Waiting && other.Kind == r.Kind && other.Value == r.Value:
				d.writes = nil
				return nil
			case same || other.State != Waiting && answered == maxAnswered:
				d.dropRequest(other.ID)
			case other.State == Waiting:
				waiting++
			default:
				answered++
			}
		}
		if waiting >= maxWaiting {
			return fault.New(fault.Limit, "%d requests are waiting, which is the limit. An admin must answer some first.", maxWaiting)
		}
		d.requests = append(d.requests, r)
		d.putRequest(r)
		d.tell(r.Ref, "Asked for the "+string(r.Kind)+" "+r.Name+": "+r.Reason)
		return nil
	})
}

func (d *draft) putRequest(r Request) {
	d.writes = append(d.writes, func(ctx context.Context, tx *store.Tx) error {
		plain, err := json.Marshal(r)
		if err != nil {
			return err
		}
		return tx.PutEnvironmentRequest(ctx, db.PutEnvironmentRequestParams{ID: r.ID, Sealed: d.config.Vault.Seal(requestLabel(r.ID), plain)})
	})
}

func (d *draft) dropRequest(id int64) {
	d.requests = slices.DeleteFunc(d.requests, func(r Request) bool { return r.ID == id })
	d.writes = append(d.writes, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteEnvironmentRequest(ctx, id) })
}

// Requests returns the waiting requests, oldest first. Only an admin sees their values.
func (s *Service) Requests(actor account.Actor) (waiting []Request, err error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	for _, r := range s.state.Load().requests {
		if r.Value = s.config.Vault.RedactForReview(r.Value); !actor.Can(account.Administer) {
			r.Value = ""
		}
		if r.State == Waiting {
			waiting = append(waiting, r)
		}
	}
	return waiting, nil
}

// Accept stores a proposed variable, or the value of a secret that was asked for, and gives it to
// the recipients. With no value, they get the secret of that name that the project or the station has.
func (s *Service) Accept(ctx context.Context, actor account.Actor, id int64, value string, grants ...Grant) error {
	return s.answer(ctx, actor, id, Accepted, func(d *draft, r Request) error {
		was := cmp.Or(d.find(r.Ref), d.find(Ref{Name: r.Name}))
		switch {
		case r.Kind == Variable && was != nil && was.Ref == r.Ref && was.Kind != Variable:
			return fault.New(fault.Conflict, "%s has become a secret since this was proposed. Decline it.", r.Name)
		case r.Kind == Variable:
			value = r.Value
		case value == "" && was != nil:
			return d.grant(*was, grants)
		case was != nil && was.Ref == r.Ref && was.Kind == UseOnly:
			r.Kind = UseOnly
		}
		return d.set(Setting{Ref: r.Ref, Kind: r.Kind, Value: value, Grants: grants})
	})
}

// Decline closes a request and changes nothing else.
func (s *Service) Decline(ctx context.Context, actor account.Actor, id int64) error {
	return s.answer(ctx, actor, id, Declined, func(*draft, Request) error { return nil })
}

func (s *Service) answer(ctx context.Context, actor account.Actor, id int64, answer RequestState, act func(*draft, Request) error) error {
	return s.administer(ctx, actor, func(d *draft) error {
		i := slices.IndexFunc(d.requests, func(r Request) bool { return r.ID == id && r.State == Waiting })
		if i < 0 {
			return fault.New(fault.NotFound, "That request was answered or replaced meanwhile.")
		}
		r := d.requests[i]
		d.requests[i].State, d.requests[i].Value = answer, ""
		d.putRequest(d.requests[i])
		d.tell(r.Ref, "The request of "+r.By+" for "+r.Name+" was "+string(answer))
		return act(d, r)
	})
}

package endpoint

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
	"interlock/internal/wire"
)

// parkedLife is how long a call waits for a modern client to come back with its answers.
const parkedLife = 10 * time.Minute

var errNoAnswer = fault.New(fault.Conflict, "The client did not come back with its answers.")

// leg is one of the HTTP requests that make up a modern client's call.
type leg struct {
	response      *response
	connection    context.Context
	abilities     wire.Abilities
	level         wire.LogLevel
	progressToken jsontext.Value
}

// roundTrip is the peer of a modern client's call. Such a client cannot be sent
// a question: its request ends with the question, the call is parked, and its
// next request brings the answer. So the gate admits and counts the call once.
type roundTrip struct {
	call   *call
	leg    atomic.Pointer[leg]
	asks   chan ask
	done   chan struct{}
	asked  ask // what it is parked for
	unpark func()

	result  wire.Object
	failure *wire.Error
}

type ask struct {
	questions []wire.Question
	answered  chan wire.Object
}

func (t *roundTrip) Abilities() wire.Abilities { return t.leg.Load().abilities }

func (t *roundTrip) LogLevel() wire.LogLevel { return t.leg.Load().level }

func (t *roundTrip) Notify(method string, params wire.Object) {
	this := t.leg.Load()
	if method == wire.Progress {
		params = params.With("progressToken", this.progressToken)
	}
	if method == wire.Log || method == wire.Progress && this.progressToken != nil {
		this.response.send(&wire.Message{Method: method, Params: params})
	}
}

func (t *roundTrip) Ask(ctx context.Context, questions []wire.Question) (wire.Object, error) {
	if t.asks == nil {
		return nil, wire.Errorf(wire.CodeInternal, "The client cannot be asked during %s.", t.call.Method)
	}
	a := ask{questions, make(chan wire.Object, 1)}
	for asks := t.asks; ; asks = nil {
		select {
		case asks <- a:
		case answers := <-a.answered:
			return answers, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (e *Endpoint) callModern(c *call, this *leg) (wire.Object, *wire.Error) {
	_, mayAsk := wire.Subject(c.Method, nil)
	if answers := c.Params.Get("inputResponses"); answers != nil && answers.Kind() != '{' {
		return nil, wire.Errorf(wire.CodeInvalidParams, "inputResponses must be an object.")
	}
	if mayAsk && c.Params.Get("requestState") != nil {
		t := e.calls.resume(c)
		if t == nil {
			return nil, wire.Errorf(wire.CodeInvalidParams, "The requestState is not this call's, has been used or has expired. Make the call anew.")
		}
		t.leg.Store(this)
		t.asked.answered <- c.Params.Object("inputResponses")
		return e.attend(t, this)
	}
	t := &roundTrip{call: c}
	t.leg.Store(this)
	c.Peer = t
	if refusal := e.admit(c); refusal != nil {
		return nil, refusal
	}
	if !mayAsk || this.abilities == 0 {
		defer e.calls.release(c)
		defer context.AfterFunc(this.connection, func() { c.cancel(errCancelled) })()
		return e.serve(c)
	}
	t.asks, t.done = make(chan ask), make(chan struct{})
	go func() {
		defer close(t.done)
		t.result, t.failure = e.serve(c)
	}()
	return e.attend(t, this)
}

// attend waits for the call's end or its next question.
func (e *Endpoint) attend(t *roundTrip, this *leg) (wire.Object, *wire.Error) {
	select {
	case t.asked = <-t.asks:
		var requests wire.Object
		for _, q := range t.asked.questions {
			request := wire.Object{{Name: "method", Value: wire.Quote(q.Method)}, {Name: "params", Value: q.Params.Encode()}}
			requests = append(requests, wire.Member{Name: q.Key, Value: request.Encode()})
		}
		return wire.Object{
			{Name: "resultType", Value: wire.Quote("input_required")},
			{Name: "inputRequests", Value: requests.Encode()},
			{Name: "requestState", Value: wire.Quote(e.calls.park(t))},
		}, nil
	case <-this.connection.Done():
		t.call.cancel(errCancelled)
		<-t.done
	case <-t.done:
	}
	e.calls.release(t.call)
	return t.result, t.failure
}

// park returns the state, good for one use, with which the call is resumed.
func (cs *calls) park(t *roundTrip) string {
	state := rand.Text()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.parked == nil {
		cs.parked = map[string]*roundTrip{}
	}
	cs.parked[state] = t
	waiting, stop := context.WithTimeout(t.call.ctx, parkedLife)
	t.unpark = stop
	context.AfterFunc(waiting, func() {
		cs.mu.Lock()
		abandoned := cs.parked[state] != nil
		delete(cs.parked, state)
		cs.mu.Unlock()
		if abandoned {
			t.call.cancel(errNoAnswer)
			cs.release(t.call)
		}
	})
	return state
}

// resume returns the parked call that retry continues, or nil. The call goes on
// with the arguments that the gate admitted, whatever the retry says.
func (cs *calls) resume(retry *call) *roundTrip {
	state := retry.Params.Text("requestState")
	cs.mu.Lock()
	defer cs.mu.Unlock()
	t := cs.parked[state]
	if t == nil {
		return nil
	}
	was, _ := wire.Subject(t.call.Method, t.call.Params)
	if is, _ := wire.Subject(retry.Method, retry.Params); is != was || retry.Method != t.call.Method || retry.Caller.Project != t.call.Caller.Project {
		return nil
	}
	delete(cs.parked, state)
	t.unpark()
	return t
}

package upstream

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/routine"
	"interlock/internal/wire"
)

// maxDoubt is how long a question waits for other clients' calls to end. It is
// well within the minute after which servers give a question up.
const maxDoubt = 30 * time.Second

var (
	errWhose     = wire.Errorf(wire.CodeInternal, "Interlock cannot tell which client this question is for: none, or more than one, has a call in progress.")
	errCallEnded = wire.Errorf(wire.CodeInternal, "The call that caused this question has ended.")
)

// question is a legacy server's request that has no answer yet. A call that waits
// for its answer cannot succeed meanwhile, so each call that does is no longer a
// suspect. Once those that are left are one client's, that client is asked.
type question struct {
	*wire.Message
	ctx    context.Context // ends when it needs no answer any more
	cancel context.CancelFunc

	// Guarded by conn.mu.
	suspects suspects
	put      bool // it is on its way to their client
}

func (c *conn) receiveQuestion(m *wire.Message, origin *exchange) {
	switch {
	case m.Method == wire.Ping:
		c.answer(m, nil, nil)
		return
	case wire.Question{Method: m.Method, Params: m.Params}.Needs() == 0:
		c.answer(m, nil, wire.Errorf(wire.CodeUnknownMethod, "Method not found: %.128s", m.Method))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	suspects := c.suspects(origin)
	switch {
	case m.Method == wire.ListRoots && (origin == nil && c.tree == nil || suspects.clients() != 1 || suspects[0].call.Peer == nil):
		// Servers take roots from outside a call as their configuration, which
		// would outlast the client that gave them and replace the approved one.
		c.answer(m, wire.Object{{Name: "roots", Value: jsontext.Value("[]")}}, nil)
	case suspects == nil || len(c.questions) >= maxInbox:
		c.answer(m, nil, errWhose)
	default:
		q := &question{Message: m, suspects: suspects}
		q.ctx, q.cancel = context.WithCancel(c.ctx)
		c.questions = append(c.questions, q)
		c.routeQuestions()
		if !q.put {
			go c.limitDoubt(q)
		}
	}
}

func (c *conn) limitDoubt(q *question) {
	if routine.Sleep(q.ctx, maxDoubt) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !q.put {
			c.conclude(q, nil, errWhose)
		}
	}
}

// routeQuestions puts each question whose client is certain. The caller holds mu.
func (c *conn) routeQuestions() {
	var doubtful []*question
	for _, q := range slices.Clone(c.questions) {
		switch clients := q.suspects.clients(); {
		case clients == 0:
			c.conclude(q, nil, errCallEnded)
		case q.put:
		case clients == 1:
			if q.put = q.suspects[0].put(q.Message); !q.put {
				c.conclude(q, nil, errWhose)
			}
		default:
			// With a question for each client, all may be waiting, and no call would end.
			if doubtful = append(doubtful, q); len(doubtful) >= clients {
				for _, q := range doubtful {
					c.conclude(q, nil, errWhose)
				}
			}
		}
	}
}

// acquit takes a call that is over off the suspects. One that did not succeed may
// have given up waiting, so no other client gets its question. The caller holds mu.
func (c *conn) acquit(ex *exchange) {
	if len(c.questions) == 0 {
		return
	}
	succeeded := ex.reply != nil && ex.reply.Error == nil && !ex.reply.Result.Bool("isError")
	for _, q := range slices.Clone(c.questions) {
		if i := slices.Index(q.suspects, ex); i >= 0 && !succeeded && q.suspects.clients() > 1 {
			c.conclude(q, nil, errWhose)
		} else if i >= 0 {
			q.suspects = slices.Delete(q.suspects, i, i+1)
		}
	}
	c.routeQuestions()
}

// conclude answers a question that is still open. The caller holds mu.
func (c *conn) conclude(q *question, result wire.Object, failure *wire.Error) {
	if c.forget(q) {
		c.answer(q.Message, result, failure)
	}
}

// forget reports whether the question was open. The caller holds mu.
func (c *conn) forget(q *question) bool {
	q.cancel()
	i := slices.Index(c.questions, q)
	if i >= 0 {
		c.questions = slices.Delete(c.questions, i, i+1)
	}
	return i >= 0
}

// openQuestion returns the open question with that id, or nil. The caller holds mu.
func (c *conn) openQuestion(id jsontext.Value) *question {
	for _, q := range c.questions {
		if bytes.Equal(q.ID, id) {
			return q
		}
	}
	return nil
}

// withdraw follows the server's notice that it no longer wants an answer.
func (c *conn) withdraw(notice *wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.openQuestion(notice.Params.Get("requestId")); q != nil {
		c.forget(q)
	}
}

// ask puts a question to the client of a call. It does not wait, since the server
// may report progress or reply meanwhile, and the question may outlast that call.
func (c *conn) ask(m *wire.Message, via *exchange) {
	c.mu.Lock()
	q := c.openQuestion(m.ID)
	c.mu.Unlock()
	if q == nil {
		return
	}
	go func() {
		answer, failure := q.askOf(via.call.Peer)
		c.mu.Lock()
		defer c.mu.Unlock()
		if failure == wire.ErrNoStream && slices.ContainsFunc(q.suspects, func(ex *exchange) bool { return ex != via }) {
			c.reroute(q, via)
		} else {
			c.conclude(q, answer, failure)
		}
	}()
}

// reroute tries another call of the same client. The caller holds mu.
func (c *conn) reroute(q *question, via *exchange) {
	q.suspects, q.put = slices.DeleteFunc(q.suspects, func(ex *exchange) bool { return ex == via }), false
	c.routeQuestions()
}

// canAnswer is false of a question that needs nothing, which is of no known kind.
func canAnswer(peer wire.Peer, needs wire.Abilities) bool {
	return needs != 0 && peer != nil && peer.Abilities()&needs == needs
}

func (q *question) askOf(peer wire.Peer) (wire.Object, *wire.Error) {
	asked := wire.Question{Key: q.Method, Method: q.Method, Params: q.Params}
	if !canAnswer(peer, asked.Needs()) {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "The client does not support %s.", q.Method)
	}
	for {
		answers, err := peer.Ask(q.ctx, []wire.Question{asked})
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			return nil, refusal
		} else if err != nil {
			return nil, wire.Errorf(wire.CodeInternal, "The client did not answer.")
		} else if answer := answers.Object(asked.Key); answer != nil {
			return answer, nil
		}
	}
}

// askForInput answers a modern server's interim result, and returns the
// parameters with which to call again.
func askForInput(ctx context.Context, peer wire.Peer, params, interim wire.Object) (wire.Object, error) {
	params = params.Without("inputResponses", "requestState")
	if state := interim.Get("requestState"); state != nil {
		params = params.With("requestState", state)
	}
	requests := interim.Object("inputRequests")
	if len(requests) == 0 {
		return params, nil
	}
	var questions []wire.Question
	for _, member := range requests {
		request, _ := wire.ParseObject(member.Value) // a misshapen one is of an unknown kind
		question := wire.Question{Key: member.Name, Method: request.Text("method"), Params: request.Object("params")}
		if needs := question.Needs(); !canAnswer(peer, needs) {
			return nil, &wire.Error{
				Code: wire.CodeMissingCapability, Message: "The server needs input of a kind that this client cannot give.",
				Data: wire.Object{{Name: "requiredCapabilities", Value: needs.Encode()}}.Encode(),
			}
		}
		questions = append(questions, question)
	}
	answers, err := peer.Ask(ctx, questions)
	if err != nil {
		return nil, err
	}
	return params.With("inputResponses", answers.Encode()), nil
}

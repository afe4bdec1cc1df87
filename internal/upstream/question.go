package upstream

import (
	"context"
	"errors"

	"interlock/internal/wire"
)

// openQuestions are the requests that a legacy server has made during one call.
type openQuestions struct {
	conn   *conn
	peer   wire.Peer
	ctx    context.Context
	close  context.CancelFunc
	cancel map[string]context.CancelFunc // by the server's id
}

func newOpenQuestions(ctx context.Context, c *conn, peer wire.Peer) *openQuestions {
	ctx, cancel := context.WithCancel(ctx)
	return &openQuestions{c, peer, ctx, cancel, map[string]context.CancelFunc{}}
}

// ask does not wait, since the server may report progress, give up or reply meanwhile.
func (q *openQuestions) ask(m *wire.Message) {
	question := wire.Question{Key: m.Method, Method: m.Method, Params: m.Params}
	if needs := question.Needs(); q.peer.Abilities()&needs != needs {
		q.conn.answer(m, nil, wire.Errorf(wire.CodeInvalidRequest, "The client does not support %s.", m.Method))
		return
	}
	ctx, cancel := context.WithCancel(q.ctx)
	q.cancel[string(m.ID)] = cancel
	go func() {
		defer cancel()
		for {
			answers, err := q.peer.Ask(ctx, []wire.Question{question})
			if refusal, ok := errors.AsType[*wire.Error](err); ok {
				q.conn.answer(m, nil, refusal)
				return
			} else if err != nil {
				q.conn.answer(m, nil, wire.Errorf(wire.CodeInternal, "The client did not answer."))
				return
			} else if answer := answers.Object(question.Key); answer != nil {
				q.conn.answer(m, answer, nil)
				return
			}
		}
	}()
}

// withdraw follows the server's notice that it no longer wants an answer.
func (q *openQuestions) withdraw(notice *wire.Message) {
	if q == nil {
		return
	}
	if cancel := q.cancel[string(notice.Params.Get("requestId"))]; cancel != nil {
		cancel()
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
		if needs := question.Needs(); needs == 0 || peer == nil || peer.Abilities()&needs != needs {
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

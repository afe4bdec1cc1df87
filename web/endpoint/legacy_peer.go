package endpoint

import (
	"context"
	"crypto/rand"
	"sync"

	"interlock/internal/wire"
)

// legacyPeer reaches a legacy client on the stream of its own request.
type legacyPeer struct {
	questions *questions
	session   session
	level     wire.LogLevel
	response  *response
}

func (p *legacyPeer) Abilities() wire.Abilities { return p.session.abilities }

func (p *legacyPeer) LogLevel() wire.LogLevel { return p.level }

func (p *legacyPeer) Notify(method string, params wire.Object) {
	p.response.send(&wire.Message{Method: method, Params: params})
}

func (p *legacyPeer) Ask(ctx context.Context, questions []wire.Question) (wire.Object, error) {
	var answers wire.Object
	for _, question := range questions {
		answer, err := p.ask(ctx, question)
		if err != nil {
			return nil, err
		}
		answers = append(answers, wire.Member{Name: question.Key, Value: answer.Encode()})
	}
	return answers, nil
}

func (p *legacyPeer) ask(ctx context.Context, question wire.Question) (wire.Object, error) {
	key := questionKey{p.session.id, rand.Text()}
	answered := make(chan *wire.Message, 1)
	p.questions.open.Store(key, answered)
	defer p.questions.open.Delete(key)
	params := question.Params
	if question.Needs() == wire.CanElicitURL && params.Get("elicitationId") == nil {
		params = params.With("elicitationId", wire.Quote(key.id)) // only the legacy era requires one
	}
	if !p.response.send(&wire.Message{ID: wire.Quote(key.id), Method: question.Method, Params: params}) {
		return nil, wire.ErrNoStream
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return nil, answer.Error
		}
		return answer.Result, nil
	case <-ctx.Done():
		p.Notify(wire.Cancelled, wire.Object{{Name: "requestId", Value: wire.Quote(key.id)}})
		return nil, context.Cause(ctx)
	}
}

// questions are those that legacy clients have yet to answer.
type questions struct {
	open sync.Map // questionKey to chan *wire.Message
}

type questionKey struct{ session, id string }

func (q *questions) answer(s session, m *wire.Message) {
	if answered, ok := q.open.LoadAndDelete(questionKey{s.id, wire.Unquote(m.ID)}); ok {
		answered.(chan *wire.Message) <- m
	}
}

package endpoint

import (
	"net/http"
	"slices"
	"sync"

	"interlock/internal/wire"
)

// lastWithBatches is the newest revision in which a client may send several messages at once.
const lastWithBatches = "2025-03-26"

// postBatch answers each request as if it had come alone, on one stream, as soon as it has its reply.
func (l *listener) postBatch(w http.ResponseWriter, r *http.Request, body []byte, from wire.Caller) {
	batch, refusal := parseBatch(body, r.Header.Get(wire.HeaderVersion))
	if refusal != nil {
		fail(w, http.StatusBadRequest, nil, refusal)
		return
	}
	s, level, ok := l.identify(w, r, nil)
	if !ok {
		return
	}
	res := newResponse(w, r)
	defer res.finish(0, nil)
	switch {
	case !slices.ContainsFunc(batch, (*wire.Message).IsRequest):
		w.WriteHeader(http.StatusAccepted)
	case !res.canStream:
		fail(w, http.StatusNotAcceptable, nil, errMustStream)
		return
	}
	peer := &legacyPeer{&l.questions, s, level, res}
	var replying sync.WaitGroup
	for _, m := range batch {
		if !m.IsRequest() {
			l.receive(s, m)
			continue
		}
		replying.Go(func() {
			if reply := l.replyLegacy(r.Context(), m, from, peer); reply != nil {
				res.send(reply)
			}
		})
	}
	replying.Wait()
}

// parseBatch refuses the whole batch for a fault in any of its messages, so that none of them runs.
func parseBatch(body []byte, version string) ([]*wire.Message, *wire.Error) {
	elements, err := wire.ParseArray(body)
	switch {
	case err != nil:
		return nil, wire.Errorf(wire.CodeParse, "The request is not JSON.")
	case version > lastWithBatches:
		return nil, wire.Errorf(wire.CodeInvalidRequest, "Revisions after %s have no batches. Send each message alone.", lastWithBatches)
	case len(elements) == 0 || len(elements) > maxCalls:
		return nil, wire.Errorf(wire.CodeInvalidRequest, "A batch holds 1 to %d messages.", maxCalls)
	}
	batch := make([]*wire.Message, len(elements))
	for i, element := range elements {
		var refusal *wire.Error
		if batch[i], refusal = wire.ParseStrict(element); refusal != nil {
			return nil, refusal
		}
		if batch[i].Method == wire.Initialize {
			return nil, wire.Errorf(wire.CodeInvalidRequest, "initialize cannot be part of a batch.")
		}
	}
	return batch, nil
}

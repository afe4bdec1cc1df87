package fleet

import (
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"interlock/internal/fault"
)

// partSize fits the 1 MiB that a NATS server allows a message by default.
const partSize = 768 << 10

// The largest request or answer in each direction, in bytes of JSON.
const (
	MaxToStation = 64 << 20
	MaxToHost    = 384 << 20
)

// bodies holds what is too large for one message, while it is passed in parts. Its
// caller's last part or cancellation frees it, and so does the session's end.
type bodies struct {
	limit int // of what comes in

	mu    sync.Mutex
	parts map[string][]byte // by call: a request so far, or the rest of its answer
	held  int
}

func (b *bodies) sizeOf(message *nats.Msg) (int, error) {
	size, err := strconv.Atoi(message.Header.Get(headerSize))
	if err != nil || size < len(message.Data) {
		return 0, errMalformed
	}
	if size > b.limit {
		return 0, fault.New(fault.Limit, "A message of %d MiB is more than the link's limit of %d MiB.", size>>20, b.limit>>20)
	}
	return size, nil
}

// add keeps a part of a request.
func (b *bodies) add(call string, part *nats.Msg) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	sofar := b.take(call)
	if _, err := b.sizeOf(part); err != nil {
		return err
	}
	if len(part.Data) != partSize {
		return errMalformed
	}
	return b.put(call, append(sofar, part.Data...), 2*b.limit)
}

// complete returns the whole request, given its last message.
func (b *bodies) complete(call string, last *nats.Msg) ([]byte, error) {
	b.mu.Lock()
	body := b.take(call)
	b.mu.Unlock()
	if body == nil {
		body = last.Data
	} else {
		body = append(body, last.Data...)
	}
	size, err := b.sizeOf(last)
	if err == nil && size != len(body) {
		err = errMalformed
	}
	return body, err
}

// hold returns the first part of an answer, and keeps the rest.
func (b *bodies) hold(call string, answer []byte) ([]byte, error) {
	if len(answer) <= partSize {
		return answer, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return answer[:partSize], b.put(call, answer[partSize:], MaxToHost)
}

// next returns the next part of an answer.
func (b *bodies) next(call string) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	rest := b.take(call)
	if len(rest) <= partSize {
		return rest
	}
	b.parts[call], b.held = rest[partSize:], b.held+len(rest)-partSize
	return rest[:partSize]
}

func (b *bodies) drop(call string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.take(call)
}

func (b *bodies) take(call string) []byte {
	body := b.parts[call]
	delete(b.parts, call)
	b.held -= len(body)
	return body
}

func (b *bodies) put(call string, body []byte, room int) error {
	if b.held+len(body) > room {
		return fault.New(fault.Limit, "More than %d MiB are on their way over this link at once, which is the limit.", room>>20)
	}
	if b.parts == nil {
		b.parts = map[string][]byte{}
	}
	b.parts[call], b.held = body, b.held+len(body)
	return nil
}

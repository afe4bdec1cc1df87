package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/nats-io/nats.go"

	"interlock/internal/clip"
	"interlock/internal/fault"
)

// protocol changes when hosts and stations of different versions can no longer talk.
const protocol = 2

// Each of these is followed by the public key of a host or of an invitation, whose credential allows no other subject.
const (
	subjectFrom   = "interlock.from."
	subjectTo     = "interlock.to."
	subjectReply  = "interlock.reply."
	subjectReport = "interlock.report." // only for a host, and followed by the name of a report
)

// subjectErrand is the station's alone.
const subjectErrand = "interlock.errand."

const (
	headerOperation = "Operation"
	headerSession   = "Session"
	headerCall      = "Call"
	headerSize      = "Size"  // of the whole body, of which a message may hold a part
	headerFault     = "Fault" // the body is a fault.Error
	headerStale     = "Stale" // the session is over
)

// The link's own operations.
const (
	opJoin    = "link.join"
	opLeave   = "link.leave"
	opHello   = "link.hello"
	opBeat    = "link.beat"
	opPresent = "link.present"
	opBye     = "link.bye"
	opRevoke  = "link.revoke"
	opPart    = "link.part"
	opRest    = "link.rest"
	opCancel  = "link.cancel"
)

const (
	// answerWait bounds each exchange of a call that has no deadline of its own.
	answerWait = 30 * time.Second
	// maxRemoteText is how many bytes are kept of the other end's words.
	maxRemoteText = 2 << 10
)

// errMalformed marks a message that is not what its operation takes.
var errMalformed = &fault.Error{Kind: fault.Invalid, Message: "A message on the link could not be read. If the two computers run different versions of Interlock, update the older."}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(&value, jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true), json.Deterministic(true))
}

func decode[T any](body []byte) (value T, err error) {
	if err := json.Unmarshal(body, &value, jsonv1.FormatDurationAsNano(true)); err != nil {
		return value, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return value, nil
}

// handler answers one operation. from is the id of the computer that asked.
type handler func(ctx context.Context, from string, body []byte) ([]byte, error)

func typed[In, Out any](handle func(ctx context.Context, from string, in In) (Out, error)) handler {
	return func(ctx context.Context, from string, body []byte) ([]byte, error) {
		in, err := decode[In](body)
		if err != nil {
			return nil, err
		}
		out, err := handle(ctx, from, in)
		if err != nil {
			return nil, err
		}
		return encode(out)
	}
}

// caller performs one operation.
type caller func(ctx context.Context, operation string, body []byte) ([]byte, error)

func invoke[Out, In any](ctx context.Context, call caller, operation string, in In) (out Out, err error) {
	body, err := encode(in)
	if err == nil {
		body, err = call(ctx, operation, body)
	}
	if err != nil {
		return out, err
	}
	return decode[Out](body)
}

// none is the input or output of an operation that has none.
type none struct{}

// told returns what the other end is told of an error. A private one stays in this computer's log.
func told(err error) *fault.Error {
	public := fault.Public(err)
	if public.Kind == fault.Internal && !errors.Is(err, context.Canceled) {
		slog.Error("cannot do what the link asks", "error", err)
	}
	return public
}

// answer makes a reply of a handler's result.
func answer(body []byte, err error) *nats.Msg {
	reply := &nats.Msg{Header: nats.Header{}, Data: body}
	if err != nil {
		reply.Header.Set(headerFault, "1")
		reply.Data, _ = encode(told(err)) // plain fields
	}
	return reply
}

// failure returns the error that a reply carries, if it does.
func failure(reply *nats.Msg) error {
	if reply.Header.Get(headerFault) == "" {
		return nil
	}
	said, err := decode[fault.Error](reply.Data)
	if err != nil {
		return err
	}
	said.Message, said.Field = clip.Bytes(said.Message, maxRemoteText), clip.Bytes(said.Field, maxName)
	// Another computer can neither end a person's sign-in nor fill this one's log.
	if said.Kind <= fault.Internal || said.Kind == fault.Unauthenticated || said.Kind > fault.Unavailable {
		said.Kind = fault.Unavailable
	}
	return &said
}

// outside is the caller of the operations that come outside a session.
func outside(conn *nats.Conn, key string) caller {
	return func(ctx context.Context, operation string, body []byte) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, silence)
		defer cancel()
		reply, err := conn.RequestMsgWithContext(ctx, &nats.Msg{Subject: subjectFrom + key, Header: nats.Header{headerOperation: {operation}}, Data: body})
		if err != nil {
			return nil, fault.New(fault.Unavailable, "The link is there, but the station does not answer on it. Check that the station is running.")
		}
		return reply.Data, failure(reply)
	}
}

package fleet

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"interlock/internal/fault"
)

// inbox is how the station takes one kind of a host's reports.
type inbox struct {
	problem concern // that its failure is
	handle  handler
	// confirms is for an Outbox. Otherwise it is a Report.
	confirms bool
	room     *semaphore.Weighted
}

// roomBytes is how much of one kind of report the station works on at once. The database commits all writes that wait
// together, so with no limit a change of policy, or a call at the station, would wait for a batch of every host.
const roomBytes = 1 << 20

func newInbox(problem concern, handle handler, confirms bool) inbox {
	return inbox{problem, handle, confirms, semaphore.NewWeighted(roomBytes)}
}

// take handles a report in its turn. A handler waits for no host, so no host can keep the room.
func (in inbox) take(ctx context.Context, from string, body []byte) ([]byte, error) {
	const least = 4 << 10 // for what even an empty one costs
	size := int64(min(max(len(body), least), roomBytes))
	if err := in.room.Acquire(ctx, size); err != nil {
		return nil, err
	}
	defer in.room.Release(size)
	return guarded(ctx, in.handle, from, body)
}

// reportQueue refuses a host's next report of a kind until the last is taken, so no host can fill it.
func (h *hub) reportQueue() *queue {
	return &queue{jetStream: jetStreamOn(h.intake), stream: "INTERLOCK_REPORTS", prefix: subjectReport, whenFull: jetstream.DiscardNew, work: h.takeReport}
}

// errNotTaken says that a report has to wait for the one before it.
var errNotTaken = errors.New("the last report is not taken yet")

// postReport publishes a sealed report. For one that is too large for a message it publishes nothing in its place.
func (s *session) postReport(ctx context.Context, to jetstream.JetStream, key, name string, body []byte) error {
	var sealed []byte
	if len(body) <= partSize {
		sealed = s.sealer().Seal(nil, nil, body, []byte(name))
	}
	_, err := to.Publish(ctx, subjectReport+key+"."+name, sealed)
	// The refusal's code is that of any failure to store, such as a full disk.
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.Description == "maximum messages per subject exceeded" {
		return errNotTaken
	}
	return queueFault(err)
}

// sealer has a key that is never stored, so JetStream's files show nothing of a report.
func (s *session) sealer() cipher.AEAD {
	block, _ := aes.NewCipher(secret(s.id).derive("reports")) // any 32 bytes are a key
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func (h *hub) takeReport(s *session, name string, message jetstream.Msg, delivery *jetstream.MsgMetadata) error {
	in, known := h.inboxes[name]
	if taken, _ := s.taken.Load(name); !known || taken == delivery.Sequence.Stream {
		return nil
	}
	// The station asks for what there is now in place of a report that was too large, is another session's, or
	// is a state that may be out of date.
	body, err := s.sealer().Open(nil, nil, message.Data(), []byte(name))
	if err != nil || delivery.NumDelivered > 1 && !in.confirms {
		body, err = s.call(s.ctx, opPresent, []byte(name))
	}
	if err != nil {
		return s.noting(in.problem, err)
	}
	if body, err = in.take(s.ctx, s.peer, body); err == nil && in.confirms {
		_, err = s.call(s.ctx, name, body)
	}
	// A state that is refused for what it holds would be refused again. It makes way for the next, and its problem stays.
	refused := !in.confirms && (fault.Is(err, fault.Invalid) || fault.Is(err, fault.Limit))
	if s.noting(in.problem, err) != nil && !refused {
		return err
	}
	s.taken.Store(name, delivery.Sequence.Stream)
	return nil
}

// presentReport answers opPresent.
func (f *Fleet) presentReport(ctx context.Context, _ string, name []byte) ([]byte, error) {
	s, err := f.toStation()
	if err != nil {
		return nil, err
	}
	r := s.rounds[string(name)]
	if r == nil {
		return nil, errMalformed
	}
	return r.present(ctx)
}

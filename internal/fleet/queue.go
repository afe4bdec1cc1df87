package fleet

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"interlock/internal/fault"
	"interlock/internal/routine"
)

const (
	// pullLife and pullPulse are how soon the station notices that the server which it pulls from has gone.
	pullLife, pullPulse = 10 * time.Second, time.Second
	pullBytes           = 8 << 20
)

// queue is a JetStream work queue with one durable consumer, the station. A subject is a host's key and a name, and
// holds one message. That is acknowledged once its work is done; until then JetStream offers it again.
//
// What a message stands for stays in its sender's database, and a session begins by posting all that. So a message
// for a host that is offline is dropped, and a stream may be lost.
type queue struct {
	jetStream      jetstream.JetStream
	stream, prefix string
	// whenFull says whether a subject's new message replaces the one that waits, or is refused.
	whenFull jetstream.DiscardPolicy
	work     func(s *session, name string, message jetstream.Msg, delivery *jetstream.MsgMetadata) error

	created time.Time // when the stream was made
	mu      sync.Mutex
	next    map[string]jetstream.Msg // has each subject that is being worked on, with what has come since
}

// open finds the stream and its consumer, or makes them: on three servers if there is a cluster.
func (h *hub) open(ctx context.Context, q *queue) (jetstream.Consumer, error) {
	config := jetstream.StreamConfig{
		Name: q.stream, Subjects: []string{q.prefix + ">"}, Retention: jetstream.WorkQueuePolicy,
		MaxMsgsPerSubject: 1, Discard: q.whenFull, DiscardNewPerSubject: q.whenFull == jetstream.DiscardNew,
		MaxMsgSize: minPayload, // whatever the server allows: one that is larger than a pull would hold up all behind it
		// Message ids are the whole stream's, so one host could use up another's, or fill the server's memory with them.
		Duplicates: 100 * time.Millisecond,
	}
	if h.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	stream, err := q.jetStream.CreateOrUpdateStream(ctx, config)
	if err != nil {
		return nil, err
	}
	if created := stream.CachedInfo().Created; !created.Equal(q.created) {
		q.created = created
		h.endSessions() // whose messages were in the stream before it
	}
	return stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "station", MaxAckPending: -1, MaxDeliver: -1, BackOff: []time.Duration{2 * time.Second, 5 * time.Second},
	})
}

// consume works on the queue until the hub closes. Each loss of the consumer starts with short pauses again.
func (h *hub) consume(ctx context.Context, q *queue) {
	var messages jetstream.MessagesContext
	pull := func(ctx context.Context) error {
		consumer, err := h.open(ctx, q)
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxBytes(pullBytes), jetstream.PullExpiry(pullLife), jetstream.PullHeartbeat(pullPulse))
		}
		if ctx.Err() == nil && h.conn.IsConnected() {
			h.setProblem(queueFault(err))
		}
		return err
	}
	for routine.Retry(ctx, pull) {
		if h.handOut(ctx, q, messages); !routine.Sleep(ctx, gather) {
			return
		}
	}
}

// handOut returns when the consumer is lost.
func (h *hub) handOut(ctx context.Context, q *queue, messages jetstream.MessagesContext) {
	defer messages.Stop()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			slog.Debug("stopped pulling from JetStream", "stream", q.stream, "cause", err)
			return
		}
		if q.add(message) {
			h.crew.Go(func() { h.workOn(q, message.Subject()) })
		}
	}
}

// add reports whether nobody is working on the message's subject yet.
func (q *queue) add(message jetstream.Msg) (idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, busy := q.next[message.Subject()]
	if q.next == nil {
		q.next = map[string]jetstream.Msg{}
	}
	q.next[message.Subject()] = message
	return !busy
}

// take returns the subject's next message, or nil, which ends the work on it.
func (q *queue) take(subject string) jetstream.Msg {
	q.mu.Lock()
	defer q.mu.Unlock()
	message := q.next[subject]
	if q.next[subject] = nil; message == nil {
		delete(q.next, subject)
	}
	return message
}

// workOn has a goroutine for each subject, so that no host waits for another.
func (h *hub) workOn(q *queue, subject string) {
	key, name, _ := strings.Cut(strings.TrimPrefix(subject, q.prefix), ".")
	var tried uint64
	for message := q.take(subject); message != nil; message = q.take(subject) {
		delivery, err := message.Metadata()
		if err != nil || delivery.Sequence.Stream == tried { // it was offered again while the work went on
			continue
		}
		tried = delivery.Sequence.Stream
		if s := h.sessionWith(key); s == nil || q.work(s, name, message, delivery) == nil || s.ctx.Err() != nil {
			_ = message.Ack() // or else it is offered again
		}
	}
}

// sessionWith returns the session of the host with that key, if it is online.
func (h *hub) sessionWith(key string) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.byKey[key]; m != nil && m.online() {
		return m.session
	}
	return nil
}

func jetStreamOn(conn *nats.Conn) jetstream.JetStream {
	on, _ := jetstream.New(conn) // only an option can fail
	return on
}

func queueFault(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Unavailable, "JetStream is not taking the link's messages: %v.", err)
}

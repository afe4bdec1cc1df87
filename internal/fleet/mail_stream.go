package fleet

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"interlock/internal/fault"
	"interlock/internal/routine"
)

// One work-queue stream holds all mail, with a subject and a consumer for each host
// that has had some. Only the station uses it: a host's credential opens no part
// of JetStream.
const (
	mailStream   = "INTERLOCK_MAIL"
	subjectMail  = "interlock.mail."
	maxWaiting   = 1000    // for one host
	maxMailboxes = 100_000 // or the server would allow 1,000
	mailLife     = 30 * 24 * time.Hour
	// mailAckWait is how soon JetStream offers a letter again after the station died holding it.
	mailAckWait = 6 * time.Second
	// handlingWait bounds a host's work on one letter, which may be to fetch a large bundle.
	handlingWait = 15 * time.Minute
)

func mailLabel(key string) string { return "mail for " + key }

// openStream finds the stream, or makes it: on three servers if there is a cluster.
func (h *hub) openStream(ctx context.Context) (jetstream.Stream, error) {
	stream, err := h.jetStream.Stream(ctx, mailStream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	config := jetstream.StreamConfig{
		Name: mailStream, Subjects: []string{subjectMail + "*"}, Retention: jetstream.WorkQueuePolicy,
		MaxAge: mailLife, MaxMsgsPerSubject: maxWaiting, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
		MaxConsumers: maxMailboxes,
	}
	if h.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	return h.jetStream.CreateStream(ctx, config)
}

func (f *Fleet) post(ctx context.Context, host string, l letter) error {
	h, m, err := f.hubAndMember(host)
	if err != nil {
		return err
	}
	plain, err := encode(l)
	if err != nil {
		return err
	}
	defer f.wakeFor(m, opMail) // also after an error, which may be only that of a lost answer
	stream, err := h.openStream(ctx)
	if err == nil {
		_, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: m.key, FilterSubject: subjectMail + m.key, MaxAckPending: 1, AckWait: mailAckWait})
	}
	if err == nil {
		_, err = h.jetStream.Publish(ctx, subjectMail+m.key, f.Vault.Seal(mailLabel(m.key), plain), jetstream.WithMsgID(m.key+" "+l.key()))
	}
	if err != nil {
		return streamFault(err)
	}
	return nil
}

func streamFault(err error) error {
	return fault.New(fault.Unavailable, "JetStream, which keeps what waits for a host, is not working: %v.", err)
}

// drainMail delivers what waits for the session's host.
func (f *Fleet) drainMail(ctx context.Context, s *session) error {
	h, m, err := f.hubAndMember(s.peer)
	if err != nil {
		return err
	}
	for {
		consumer, err := h.jetStream.Consumer(ctx, mailStream, m.key)
		if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		} else if err != nil {
			return streamFault(err)
		}
		// The stream is asked, since a consumer hears of a new letter a moment after its sender does.
		if waiting, err := h.mailWaits(ctx, m.key); err != nil || !waiting {
			return err
		}
		message, err := consumer.Next(jetstream.FetchMaxWait(time.Second))
		if errors.Is(err, nats.ErrTimeout) {
			continue
		} else if err != nil {
			return streamFault(err)
		}
		if err := f.forward(ctx, s, m.key, message); err != nil {
			return err
		}
	}
}

func (h *hub) mailWaits(ctx context.Context, key string) (bool, error) {
	stream, err := h.jetStream.Stream(ctx, mailStream)
	if err == nil {
		_, err = stream.GetLastMsgForSubject(ctx, subjectMail+key)
	}
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, streamFault(err)
	}
	return err == nil, nil
}

func (f *Fleet) forward(ctx context.Context, s *session, key string, message jetstream.Msg) error {
	plain, err := f.Vault.Unseal(mailLabel(key), message.Data())
	var l letter
	if err == nil {
		l, err = decode[letter](plain)
	}
	if err != nil {
		slog.Error("dropped mail that this station did not write", "error", err)
		return message.Term()
	}
	handling, cancel := context.WithTimeout(ctx, handlingWait)
	defer cancel()
	s.crew.start(func() {
		for routine.Sleep(handling, mailAckWait/3) {
			_ = message.InProgress() // at worst it is offered again, and the host knows it
		}
	})
	// A letter that waited must not be judged by the settings that the host had when it left.
	if err = f.AwaitSettings(handling, s.peer); err == nil {
		err = f.deliver(handling, s.call, s.peer, l)
	}
	if err != nil {
		_ = message.Nak() // or else it is offered again after mailAckWait
		return err
	}
	cancel()
	if err := message.DoubleAck(ctx); err != nil {
		return streamFault(err)
	}
	return nil
}

// dropMail discards what waits for a revoked host. What it misses expires, unread.
func (h *hub) dropMail(key string) {
	if stream, err := h.jetStream.Stream(h.crew.ctx, mailStream); err == nil {
		_ = stream.DeleteConsumer(h.crew.ctx, key)
		_ = stream.Purge(h.crew.ctx, jetstream.WithPurgeSubject(subjectMail+key))
	}
}

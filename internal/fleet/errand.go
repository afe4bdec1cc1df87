package fleet

import (
	"context"
	"encoding/hex"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Errand is work that the station has to do with a host that is online, such as to give it a Task's message. It waits
// in JetStream, which has it done again until it succeeds or the host goes: see [Fleet.FollowHosts] for the host's
// return. Errands about the same thing count as one, so the handler reads what there is to do.
type Errand struct{ Name string }

// errand is how the station does one kind.
type errand struct {
	problem concern // that its failure is
	do      func(s *session, about string) error
}

// Handle says what the station does.
func (e Errand) Handle(f *Fleet, do func(ctx context.Context, about string) error) {
	f.errands[e.Name] = errand{concern{ProblemState, e.Name}, func(s *session, about string) error { return do(s.ctx, about) }}
}

// Post reports whether the host with that id is a joined one that is online, and if so queues the errand.
func (e Errand) Post(f *Fleet, host, about string) bool {
	s, err := f.sessionOf(host)
	if err == nil {
		s.crew.Go(func() {
			s.insist(e.Name, func(ctx context.Context) error { return s.post(ctx, e.Name+"/"+hex.EncodeToString([]byte(about)), nil) })
		})
	}
	return err == nil
}

// errandQueue has no content in it, only subjects. Those begin with a word that no host knows: JetStream answers a
// host on any subject that the host names, and such an answer must not pass for an errand.
func (h *hub) errandQueue() *queue {
	prefix := subjectErrand + hex.EncodeToString(h.secret.derive("errands")[:16]) + "."
	return &queue{jetStream: h.jetStream, stream: "INTERLOCK_ERRANDS", prefix: prefix, whenFull: jetstream.DiscardOld, work: h.doErrand}
}

func (h *hub) postErrand(ctx context.Context, key, name string) error {
	_, err := h.jetStream.Publish(ctx, h.errandsWaiting.prefix+key+"."+name, nil)
	return queueFault(err)
}

func (h *hub) doErrand(s *session, subject string, _ jetstream.Msg, _ *jetstream.MsgMetadata) error {
	name, encoded, _ := strings.Cut(subject, "/")
	about, _ := hex.DecodeString(encoded) // the station wrote it
	e, known := h.errands[name]
	if !known {
		return nil
	}
	return s.noting(e.problem, e.do(s, string(about)))
}

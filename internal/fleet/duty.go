package fleet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"interlock/internal/routine"
	"interlock/store"
)

// duty is something that one end keeps the other told of: a host by reports, the station by errands. It is posted
// when a session begins and after each change. From there on, its delivery is JetStream's.
type duty struct {
	name   string
	topics []store.Topic // which say that it may have changed
	// rest is how long changes gather after a round that posted so many bytes.
	rest func(posted int) time.Duration
	// source returns the source for a new session with that computer.
	source func(peer string) source
}

// source returns what there is to post. Unless it is wanted anyway, that is nil if there is nothing new.
type source func(ctx context.Context, anyway bool) ([]byte, error)

// round is a duty in one session.
type round struct {
	duty
	wake chan struct{}

	mu   sync.Mutex // held until what was found is posted, so that nothing newer overtakes it
	find source
}

func (r *round) present(ctx context.Context) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find(ctx, true)
}

func (s *session) startDuties() {
	for _, r := range s.rounds {
		s.crew.Go(func() { s.perform(r) })
	}
}

func (s *session) perform(r *round) {
	for anyway := true; ; {
		var body []byte
		s.insist(r.name, func(ctx context.Context) (err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			if body, err = r.find(ctx, anyway); body != nil && err == nil {
				err = s.post(ctx, r.name, body)
			}
			anyway = err != nil
			return err
		})
		routine.Sleep(s.ctx, r.rest(len(body)))
		select {
		case <-s.ctx.Done():
			return
		case <-r.wake:
		}
	}
}

// insist returns once post has got its message into JetStream, or the session is over.
func (s *session) insist(name string, post func(context.Context) error) {
	routine.Retry(s.ctx, func(ctx context.Context) error {
		err := post(ctx)
		if errors.Is(err, errNotTaken) {
			return err
		}
		return s.noting(concern{ProblemQueue, name}, err)
	})
}

// noting returns err, and has it shown as that problem, or with nil as the problem's end.
func (s *session) noting(problem concern, err error) error {
	if s.ctx.Err() == nil {
		s.trouble(problem, err)
	}
	return err
}

func (s *session) wake(duty string) {
	if r := s.rounds[duty]; r != nil {
		routine.Wake(r.wake)
	}
}

// wake has a duty done again in every session that has it.
func (f *Fleet) wake(duty string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.uplink != nil {
		f.uplink.wake(duty)
	}
	for _, m := range f.members {
		if m.session != nil {
			m.session.wake(duty)
		}
	}
}

// followTopics wakes the side's duties for as long as the crew works.
func (f *Fleet) followTopics(c *routine.Crew, at *side) {
	changes := f.Store.Listen()
	c.Go(func() {
		defer changes.Close()
		for {
			select {
			case <-c.Context().Done():
				return
			case <-changes.Ready:
			}
			changed := changes.Take()
			for _, d := range at.duties {
				if slices.ContainsFunc(d.topics, func(topic store.Topic) bool { return slices.Contains(changed, topic) }) {
					f.wake(d.name)
				}
			}
		}
	})
}

package fleet

import (
	"context"
	"slices"
	"time"

	"interlock/internal/routine"
	"interlock/store"
)

// duty is something that one end keeps the other told of. It is done when a
// session begins and after each change, from the present state, so there is no
// backlog to keep: the database is the only queue.
type duty struct {
	name    string
	topics  []store.Topic // which say that it may have changed
	rest    time.Duration // after each round, in which changes gather
	problem concern       // that its failure is
	// prepare returns one round's work for a session.
	prepare func(*session) func(context.Context) error
}

func (s *session) startDuties() {
	for _, d := range s.side.duties {
		s.crew.start(func() { s.perform(d) })
	}
}

func (s *session) perform(d duty) {
	round := d.prepare(s)
	for failures := 0; ; {
		err := round(s.ctx)
		if s.ctx.Err() != nil {
			return
		}
		s.trouble(d.problem, err)
		var retry <-chan time.Time
		if failures++; err == nil {
			failures = 0
		} else {
			retry = time.After(patience(failures))
		}
		routine.Sleep(s.ctx, d.rest)
		select {
		case <-s.ctx.Done():
			return
		case <-s.wakes[d.name]:
		case <-retry:
		}
	}
}

func (s *session) wake(duty string) {
	select {
	case s.wakes[duty] <- struct{}{}:
	default:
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
func (f *Fleet) followTopics(c *crew, at *side) {
	changes := f.Store.Listen()
	c.start(func() {
		defer changes.Close()
		for {
			select {
			case <-c.ctx.Done():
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

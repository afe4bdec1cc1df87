package store

import (
	"slices"
	"sync"

	"interlock/internal/routine"
)

// Topic says that something changed. It carries no data: listeners read again.
type Topic string

// The topics.
const (
	TopicEvents   Topic = "events"
	TopicSettings Topic = "settings"
	TopicAsks     Topic = "asks"
	TopicCatalog  Topic = "catalog"
	TopicHosts    Topic = "hosts"
	TopicAccounts Topic = "accounts"
)

type signals struct {
	mu        sync.Mutex
	listeners []*Listener
}

// Listener collects topics. One that falls behind holds nobody up and misses
// nothing: it hears each topic once.
type Listener struct {
	Ready chan struct{} // receives when Take has something

	of     *signals
	topics []Topic
}

// Listen returns a listener, which the caller must close.
func (s *Store) Listen() *Listener {
	l := &Listener{Ready: make(chan struct{}, 1), of: &s.signals}
	s.signals.mu.Lock()
	defer s.signals.mu.Unlock()
	s.signals.listeners = append(s.signals.listeners, l)
	return l
}

// Signal tells listeners of a change outside the database. A write uses [Tx.Signal].
func (s *Store) Signal(topics ...Topic) {
	if len(topics) == 0 {
		return
	}
	s.signals.mu.Lock()
	defer s.signals.mu.Unlock()
	for _, l := range s.signals.listeners {
		for _, topic := range topics {
			if !slices.Contains(l.topics, topic) {
				l.topics = append(l.topics, topic)
			}
		}
		routine.Wake(l.Ready)
	}
}

// Take returns the topics signalled since it was last called.
func (l *Listener) Take() []Topic {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	topics := l.topics
	l.topics = nil
	return topics
}

// Close stops the listener.
func (l *Listener) Close() {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	l.of.listeners = slices.DeleteFunc(l.of.listeners, func(other *Listener) bool { return other == l })
}

package endpoint

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"sync"
	"time"

	"interlock/internal/clip"
	"interlock/internal/wire"
)

// A session's id carries what its handshake said: a check sum, a random part,
// the client's abilities and its name. So a session costs no memory until it
// does more than call, and outlives a restart. Nothing in it needs protecting:
// any client may claim any name and abilities.
const (
	sumSize       = 6
	randomSize    = 16
	maxClientName = 64
)

// session is a legacy client. The zero session is one that made no handshake.
type session struct {
	id        string
	label     string // stands for it where the id, with which its calls can be cancelled, must not be shown
	client    string
	abilities wire.Abilities
}

func clientName(info wire.Object) string {
	return clip.Bytes(info.Text("name"), maxClientName)
}

func newSessionID(client string, abilities wire.Abilities) string {
	facts := make([]byte, randomSize)
	_, _ = rand.Read(facts) // it never fails
	facts = append(append(facts, byte(abilities)), client...)
	sum := sha256.Sum256(facts)
	return base64.RawURLEncoding.EncodeToString(append(sum[:sumSize], facts...))
}

func parseSession(id string) (session, bool) {
	data, err := base64.RawURLEncoding.Strict().DecodeString(id)
	if err != nil || len(data) <= sumSize+randomSize || len(data) > sumSize+randomSize+1+maxClientName {
		return session{}, false
	}
	facts := data[sumSize:]
	sum := sha256.Sum256(facts)
	return session{id, hex.EncodeToString(sum[16:24]), string(facts[randomSize+1:]), wire.Abilities(facts[randomSize])},
		slices.Equal(sum[:sumSize], data[:sumSize])
}

const (
	maxRemembered    = 1024
	maxSubscriptions = 256 // of one client
)

// sessions remembers what sessions have said since their handshakes. When it is
// full it forgets the one that has been silent longest, which goes on working.
type sessions struct {
	mu    sync.Mutex
	state map[string]*sessionState
}

type sessionState struct {
	used          time.Time
	ended         bool
	level         wire.LogLevel
	seen          uint64 // the count of list changes that it has been told of; 0 if unknown
	stream        *stream
	subscriptions map[string]func() // what stops each, by URI
}

// look returns a session's log level, and whether it has not been ended.
func (ss *sessions) look(id string) (level wire.LogLevel, alive bool) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	state := ss.state[id]
	if state == nil {
		return "info", true
	}
	state.used = time.Now()
	return state.level, !state.ended
}

// change gives edit the session's state, under the lock.
func (ss *sessions) change(id string, edit func(*sessionState)) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	state := ss.state[id]
	if state == nil {
		ss.makeRoom()
		state = &sessionState{level: "info"}
		ss.state[id] = state
	}
	state.used = time.Now()
	edit(state)
}

func (ss *sessions) makeRoom() {
	if ss.state == nil {
		ss.state = map[string]*sessionState{}
	}
	if len(ss.state) < maxRemembered {
		return
	}
	var oldest string
	for id, state := range ss.state {
		if state.stream == nil && (oldest == "" || state.used.Before(ss.state[oldest].used)) {
			oldest = id
		}
	}
	if oldest != "" {
		ss.state[oldest].release()
		delete(ss.state, oldest)
	}
}

func (ss *sessions) forgetAll() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for _, state := range ss.state {
		state.release()
	}
	ss.state = nil
}

// tell sends a notification down the session's stream, if it has one.
func (ss *sessions) tell(id string, m *wire.Message) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if state := ss.state[id]; state != nil && state.stream != nil {
		state.stream.push(m)
	}
}

func (s *sessionState) release() {
	for _, stop := range s.subscriptions {
		stop()
	}
	if s.stream != nil {
		s.stream.end()
	}
	s.subscriptions, s.stream = nil, nil
}

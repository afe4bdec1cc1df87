package task

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"interlock/internal/journal"
)

// Live is a run that is under way, as its hooks and the endpoint know it.
type Live struct {
	journal.Caller      // with no route and no session
	Endpoint       bool // the provider was given the endpoint

	mu      sync.Mutex
	heard   bool
	session string
	file    string      // in which the provider keeps the session
	passed  []time.Time // when the hook let each call go ahead that is not yet known to have run
}

// Live returns the run that has the token, or nil. A token ends with its run.
func (r *Runner) Live(token string) *Live {
	found, _ := r.tokens.Load(sha256.Sum256([]byte(token)))
	live, _ := found.(*Live)
	return live
}

func (r *Runner) admit(live *Live) (token string, revoke func()) {
	token = "ilx_" + rand.Text()
	hash := sha256.Sum256([]byte(token))
	r.tokens.Store(hash, live)
	r.Vault.Remember(token)
	return token, func() {
		r.tokens.Delete(hash)
		r.Vault.Forget(token)
	}
}

// Heard notes that a hook ran in a session, and reports whether that is the run's own. The
// first is; any other is an agent's that the run started, and that inherited the token.
func (l *Live) Heard(session, file string) (own bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.heard {
		l.heard, l.session = true, session
	}
	if own = l.session == session; own && file != "" {
		l.file = file
	}
	return own
}

func (l *Live) hooked() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard
}

func (l *Live) sessionFile() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file
}

// Passed notes that the hook lets a call go ahead.
func (l *Live) Passed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.passed = append(l.passed, time.Now())
}

// redeem reports whether the hook has passed a call since the model asked for one. Each pass serves once.
func (l *Live) redeem(asked time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.passed, func(at time.Time) bool { return !at.Before(asked) })
	l.passed = l.passed[i+1:]
	return i >= 0
}

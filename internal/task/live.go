package task

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"interlock/internal/journal"
	"interlock/internal/provider"
)

// Live is a run that is under way, as its hooks and the endpoint know it.
type Live struct {
	journal.Caller      // with no route and no session
	Endpoint       bool // the provider was given the endpoint
	Untrusted      bool // it is Claude Code, in a folder that nobody has trusted

	mu      sync.Mutex
	heard   bool
	session provider.Session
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
		l.heard, l.session.ID = true, session
	}
	if own = l.session.ID == session; own && file != "" {
		l.session.File = file
	}
	return own
}

func (l *Live) hooked() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard
}

func (l *Live) ownSession() provider.Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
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
	i, _ := slices.BinarySearchFunc(l.passed, asked, time.Time.Compare)
	if i == len(l.passed) {
		return false
	}
	l.passed = slices.Delete(l.passed, i, i+1) // earlier ones may be of agents that are still at work
	return true
}

package task

import (
	"crypto/rand"
	"crypto/sha256"
	"sync/atomic"

	"interlock/internal/journal"
)

// Live is a run that is under way, as its hooks and the endpoint know it.
type Live struct {
	journal.Caller      // with no route and no session
	Endpoint       bool // the provider was given the endpoint

	session atomic.Pointer[string]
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
func (l *Live) Heard(session string) (own bool) {
	l.session.CompareAndSwap(nil, &session)
	return *l.session.Load() == session
}

func (l *Live) hooked() bool { return l.session.Load() != nil }

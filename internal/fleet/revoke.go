package fleet

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
)

// Revoke ends a host's credential. Once it returns, nothing more is sent to the host or taken from it.
func (f *Fleet) Revoke(ctx context.Context, actor account.Actor, idOrName string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	host, err := f.Host(idOrName)
	if err != nil {
		return err
	}
	if host.Self {
		return fault.New(fault.Invalid, "%s is the station itself, which cannot be revoked.", host.Name)
	}
	m, err := f.revoke(ctx, actor, host.ID, "Revoked")
	if err != nil {
		return err
	}
	f.mu.Lock()
	h := f.hub
	f.mu.Unlock()
	if h != nil && h.server != nil {
		_ = h.conn.FlushTimeout(time.Second) // without the word, the host goes by being refused
		h.server.Disconnect(m.key)
	}
	return f.forget(context.WithoutCancel(ctx), m.ID)
}

// leave revokes a host at its owner's wish.
func (h *hub) leave(ctx context.Context, key string, _ none) (none, error) {
	m := h.memberWith(key)
	if m == nil {
		return none{}, errRevoked
	}
	if _, err := h.revoke(ctx, account.System, m.ID, "Left, at its owner's wish"); err != nil {
		return none{}, err
	}
	return none{}, h.forget(ctx, m.ID)
}

func (f *Fleet) revoke(ctx context.Context, actor account.Actor, id, summary string) (*member, error) {
	f.enrolling.Lock()
	defer f.enrolling.Unlock()
	f.mu.Lock()
	m, err := f.activeMember(id)
	f.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return m, f.Store.Write(ctx, func(tx *store.Tx) error {
		// It is cut off first: a later write of its facts in this same commit must say so too.
		f.cutOff(m, time.Now())
		tx.Then(func(committed bool) {
			if !committed {
				f.cutOff(m, time.Time{})
			}
		})
		if err := f.putFacts(ctx, tx, m); err != nil {
			return err
		}
		return f.record(tx, actor, m.Name, summary)
	})
}

func (f *Fleet) cutOff(m *member, revoked time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.Revoked, m.Problems = revoked, nil; m.inSession() {
		m.session.tell(opRevoke, "")
		m.session.end()
	}
}

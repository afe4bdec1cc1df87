package fleet

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nkeys"

	"interlock/internal/account"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// application is what a computer says when it takes an invitation.
type application struct {
	Protocol int    `json:"protocol"`
	Traits   traits `json:"traits"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Key      string `json:"key"`   // the public half of a key that never leaves the host
	Proof    []byte `json:"proof"` // its signature of the invitation's key
}

type acceptance struct {
	Signature   []byte `json:"signature"`
	StationID   string `json:"station_id"`
	StationName string `json:"station_name"`
	HasEndpoint bool   `json:"has_endpoint"`
}

var errInvitation = &fault.Error{Kind: fault.Forbidden, Field: "invitation", Message: "The station does not accept this invitation: it was used, has expired or was withdrawn. Ask an admin for a new one."}

func checkName(name string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(" -_.'’", r)
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, odd) || name != strings.TrimSpace(name) {
		return fault.Field("name", "A host's name has up to %d letters, digits, spaces, dots, hyphens and underscores.", maxName)
	}
	return nil
}

func isHostID(text string) bool {
	id, err := hex.DecodeString(text)
	return err == nil && len(id) == 8 && hex.EncodeToString(id) == text
}

func (a application) check(invitation string) error {
	if a.Protocol != protocol {
		return mismatch(clip.Bytes(a.Name, maxName), clip.Bytes(a.Traits.Version, maxName), a.Protocol)
	}
	key, err := nkeys.FromPublicKey(a.Key)
	if err != nil || !nkeys.IsValidPublicUserKey(a.Key) || key.Verify([]byte(invitation), a.Proof) != nil || !isHostID(a.ID) {
		return errMalformed
	}
	return checkName(a.Name)
}

// join makes a member of whoever holds an invitation. A refusal leaves the invitation open.
func (h *hub) join(ctx context.Context, invitation string, in application) (out acceptance, err error) {
	if err := in.check(invitation); err != nil {
		return out, err
	}
	h.enrolling.Lock()
	defer h.enrolling.Unlock()
	if err := h.checkFree(in); err != nil {
		return out, err
	}
	if err := h.forget(ctx, in.ID); err != nil {
		return out, err
	}
	if err := h.Settings.DropFoldersOn(ctx, in.ID, in.Name); err != nil { // it chose its id, so it inherits nothing by it
		return out, err
	}
	m := &member{Host: Host{ID: in.ID, Name: in.Name, Joined: time.Now()}, key: in.Key}
	in.Traits.applyTo(&m.Host)
	if err := h.Store.Write(ctx, func(tx *store.Tx) error { return h.enroll(ctx, tx, invitation, m) }); err != nil {
		return out, err
	}
	out = acceptance{StationID: h.Store.Host, StationName: h.Self().Name, HasEndpoint: !h.stored().RunsNothing}
	out.Signature, err = h.issuer.Sign(greeting(in.Key, invitation))
	return out, err
}

// checkFree refuses an id, a name or a key that another has. A host that was revoked,
// or never came after joining, gives way.
func (h *hub) checkFree(in application) error {
	if h.memberWith(in.Key) != nil {
		return errMalformed
	}
	for _, host := range h.Hosts() {
		switch same := host.ID == in.ID; {
		case same && host.Self:
			return fault.New(fault.Conflict, "This data folder is the station's own, or a copy of it. Give the host a folder of its own with --data.")
		case !host.Revoked.IsZero(), same && host.Settings.AppliedAt.IsZero() && !host.Online:
		case same:
			return fault.New(fault.Conflict, "This computer has joined already, as %s. Revoke that host first or, if this data folder is a copy of that host's, use a new folder.", host.Name)
		case strings.EqualFold(host.Name, in.Name) || host.ID == in.Name:
			return fault.Field("name", "The station has a host named %s already. Choose another name.", host.Name)
		}
	}
	return nil
}

func (h *hub) enroll(ctx context.Context, tx *store.Tx, invitation string, m *member) error {
	author, err := tx.TakeInvitation(ctx, db.TakeInvitationParams{PublicKey: invitation, Expires: time.Now().UnixMicro()})
	if errors.Is(err, sql.ErrNoRows) {
		return errInvitation
	} else if err != nil {
		return err
	}
	stored, err := facts(m.Host)
	if err == nil {
		err = tx.PutHost(ctx, db.PutHostParams{ID: m.ID, PublicKey: m.key, Facts: stored})
	}
	if err != nil {
		return err
	}
	tx.Then(func(committed bool) {
		if !committed {
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if former := h.members[m.ID]; former != nil {
			former.Revoked = m.Joined
			if delete(h.byKey, former.key); former.session != nil {
				former.session.end()
			}
		}
		h.members[m.ID], h.byKey[m.key] = m, m
	})
	return h.record(tx, account.Actor{Name: author}, m.Name, "Joined as host "+m.ID+". "+m.Accepts.Sentence())
}

// Sentence says what is accepted.
func (a Accepts) Sentence() string {
	switch {
	case a.Tasks && a.Installs:
		return "It accepts Tasks and installs from the station."
	case a.Tasks:
		return "It accepts Tasks from the station, but no installs."
	case a.Installs:
		return "It accepts installs from the station, but no Tasks."
	}
	return "It accepts neither Tasks nor installs from the station."
}

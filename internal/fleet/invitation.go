package fleet

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

const (
	invitationPrefix = "ili_"
	// InvitationLife is how long an invitation can be taken, by the station's clock.
	InvitationLife = 30 * time.Minute
)

// Invitation lets one computer join. Its text is a secret until then, and is stored nowhere.
type Invitation struct {
	Text    string    `json:"text"`
	Expires time.Time `json:"expires"`
}

// ticket is what an invitation's text says.
type ticket struct {
	Route  route  `json:"route"`
	Secret secret `json:"secret"`
}

// Invite makes an invitation.
func (f *Fleet) Invite(ctx context.Context, actor account.Actor) (Invitation, error) {
	unlock, err := f.change(actor)
	if err != nil {
		return Invitation{}, err
	}
	defer unlock()
	f.mu.Lock()
	h := f.hub
	f.mu.Unlock()
	if h == nil {
		return Invitation{}, errLinkOff
	}
	t, now := ticket{h.route(), newSecret()}, time.Now()
	text, err := json.Marshal(t)
	if err != nil {
		return Invitation{}, err
	}
	invitation := Invitation{invitationPrefix + base64.RawURLEncoding.EncodeToString(text), now.Add(InvitationLife)}
	err = f.Store.Write(ctx, func(tx *store.Tx) error {
		return cmp.Or(
			tx.DropInvitations(ctx, now.UnixMicro()),
			tx.AddInvitation(ctx, db.AddInvitationParams{PublicKey: t.Secret.user().public, Author: actor.Label(), Expires: invitation.Expires.UnixMicro()}),
			f.record(tx, actor, "Invitation", "Made one, which one computer can take within 30 minutes"))
	})
	if err != nil {
		return Invitation{}, err
	}
	return invitation, nil
}

// readInvitation takes the text as it was pasted, perhaps quoted or broken over lines.
func readInvitation(text string) (t ticket, err error) {
	encoded, ok := strings.CutPrefix(strings.Trim(strings.Join(strings.Fields(text), ""), "\"'`“”‘’\ufeff"), invitationPrefix)
	if !ok {
		return t, fault.Field("invitation", "That is not an invitation, which begins with %s. An admin makes one on the station's Hosts page, or with `interlock host invite`.", invitationPrefix)
	}
	plain, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(plain, &t) != nil || len(t.Route.URLs) == 0 || len(t.Secret) == 0 {
		return t, fault.Field("invitation", "The invitation is cut short or damaged. Copy all of it again.")
	}
	return t, nil
}

package fleet

import (
	"encoding/base64"
	"log/slog"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"interlock/internal/journal"
	"interlock/store/db"
)

// subjectAdmit is where a NATS server asks whether to let a connection in.
const subjectAdmit = "$SYS.REQ.USER.AUTH"

// admissionLife ends even a revoked host's idle connection to an outside cluster,
// which the station cannot close. A host in good standing just connects again.
const admissionLife = 24 * time.Hour

// admit answers a server's authorization callout.
func (h *hub) admit(message *nats.Msg) {
	request, err := jwt.DecodeAuthorizationRequestClaims(string(message.Data))
	if err != nil {
		return
	}
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	response.Audience = request.Server.ID
	if request.ConnectOptions.Name == inquiry {
		if m := h.memberWith(request.ConnectOptions.Nkey); m != nil && provesKey(request) && !h.describe(m).Revoked.IsZero() {
			response.Jwt, err = admissionToNothing(request.UserNkey).Encode(h.issuer)
		} else {
			response.Error = "It was not revoked."
		}
	} else if who, why := h.objection(request); why != "" {
		response.Error = why
		h.crew.Go(func() {
			h.refusals.Record(journal.Event{Area: journal.AreaHosts, Kind: journal.KindRefusal, Name: who, Preview: "From " + request.ClientInformation.Host, Reason: why})
		})
	} else {
		response.Jwt, err = h.admission(request.UserNkey, request.ConnectOptions.Nkey).Encode(h.issuer)
	}
	var signed string
	if err == nil {
		signed, err = response.Encode(h.issuer)
	}
	if err != nil {
		slog.Error("cannot admit a connection to the link", "error", err)
	}
	_ = message.Respond([]byte(signed)) // no answer is a refusal too
}

// objection says who is refused and why, or nothing for the holder of a host's or an invitation's key.
func (h *hub) objection(request *jwt.AuthorizationRequestClaims) (who, why string) {
	const stranger = "Unknown computer"
	key := request.ConnectOptions.Nkey
	if !provesKey(request) {
		return stranger, "It showed no key."
	}
	if h.probes.CompareAndSwap(key, false, true) {
		return "", ""
	}
	if m := h.memberWith(key); m != nil {
		if host := h.describe(m); !host.Revoked.IsZero() {
			return host.Name, "It was revoked."
		}
		return "", ""
	}
	if _, err := h.Store.Read.InvitationAuthor(h.crew.Context(), db.InvitationAuthorParams{PublicKey: key, Expires: time.Now().UnixMicro()}); err != nil {
		return stranger, "Its key is neither a host's nor that of an open invitation."
	}
	return "", ""
}

func provesKey(request *jwt.AuthorizationRequestClaims) bool {
	key, err := nkeys.FromPublicKey(request.ConnectOptions.Nkey)
	if err != nil || request.ClientInformation.Nonce == "" {
		return false
	}
	signature, err := base64.RawURLEncoding.DecodeString(request.ConnectOptions.SignedNonce)
	return err == nil && key.Verify([]byte(request.ClientInformation.Nonce), signature) == nil
}

// admission lets the holder of key speak and listen as itself, and answer what it is asked. A host may also publish
// each kind of report. The subjects are listed one by one, since each may hold a message.
func (h *hub) admission(connection, key string) *jwt.UserClaims {
	claims := jwt.NewUserClaims(connection)
	claims.Name, claims.Audience, claims.Expires = key, natsAccount, time.Now().Add(admissionLife).Unix()
	claims.Pub.Allow.Add(subjectFrom + key)
	if h.memberWith(key) != nil {
		for name := range h.inboxes {
			claims.Pub.Allow.Add(subjectReport + key + "." + name)
		}
	}
	claims.Sub.Allow.Add(subjectTo+key, subjectReply+key+".>")
	claims.Resp = &jwt.ResponsePermission{MaxMsgs: 1, Expires: time.Hour}
	return claims
}

func admissionToNothing(connection string) *jwt.UserClaims {
	claims := jwt.NewUserClaims(connection)
	claims.Audience, claims.Expires = natsAccount, time.Now().Add(time.Minute).Unix()
	claims.Pub.Deny.Add(">")
	claims.Sub.Deny.Add(">")
	return claims
}

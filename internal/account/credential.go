package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode/utf8"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

// CredentialKind says where a secret is accepted. Neither kind passes for the other.
type CredentialKind string

// The kinds of credential.
const (
	Session CredentialKind = "session" // a browser's
	Token   CredentialKind = "token"   // the command line's and the API's
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 14 * 24 * time.Hour

const (
	secretPrefix = "ilk_" // lets secret scanners recognise a token
	maxLabel     = 80
	usedStep     = 5 * time.Minute // how exactly a credential's last use is kept
)

// Credential describes a session or a token.
type Credential struct {
	ID      int64
	Kind    CredentialKind
	Label   string
	Created time.Time
	Used    time.Time // zero until it is
}

// Bearer is an actor with the credential that proved it.
type Bearer struct {
	Actor
	Credential int64
}

func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func (s *Service) issue(ctx context.Context, tx *store.Tx, user int64, kind CredentialKind, label string) (string, error) {
	secret := secretPrefix + rand.Text()
	row := db.AddCredentialParams{UserID: user, Kind: string(kind), Hash: hashSecret(secret), Label: label, Created: s.now().Unix()}
	if kind == Session {
		row.Expires = s.now().Add(SessionLifetime).Unix()
	}
	return secret, tx.AddCredential(ctx, row)
}

// SignIn returns the secret of a new session, and ends the one that it replaces.
// The label says which browser it is in.
func (s *Service) SignIn(ctx context.Context, name, password, label, replaced string) (secret string, err error) {
	user, err := s.verify(ctx, name, password)
	if err != nil {
		return "", err
	}
	err = s.write(ctx, actorOf(user), journal.KindSignIn, func(tx *store.Tx) (_ string, err error) {
		if err := stillHasPassword(ctx, tx, user); err != nil {
			return "", err
		}
		if err := tx.RemoveSpentSessions(ctx, db.RemoveSpentSessionsParams{Replaced: hashSecret(replaced), Now: s.now().Unix()}); err != nil {
			return "", err
		}
		secret, err = s.issue(ctx, tx, user.ID, Session, label)
		return "Signed in", err
	})
	return secret, err
}

// NewToken returns a new API token with the actor's role. It cannot be read again.
func (s *Service) NewToken(ctx context.Context, actor Actor, label string) (secret string, err error) {
	if err := actor.Need(Read); err != nil {
		return "", err
	}
	if label = strings.TrimSpace(label); label == "" || utf8.RuneCountInString(label) > maxLabel {
		return "", fault.Field("label", "Say what the token is for, in at most %d characters.", maxLabel)
	}
	err = s.write(ctx, actor, journal.KindChange, func(tx *store.Tx) (_ string, err error) {
		secret, err = s.issue(ctx, tx, actor.ID, Token, label)
		return fmt.Sprintf("Created the token %q", label), err
	})
	return secret, err
}

// Authenticate returns whom a secret stands for, with their present role.
func (s *Service) Authenticate(ctx context.Context, kind CredentialKind, secret string) (Bearer, error) {
	now := s.now()
	row, err := s.store.Read.CredentialByHash(ctx, db.CredentialByHashParams{Hash: hashSecret(secret), Kind: string(kind), Now: now.Unix()})
	switch {
	case errors.Is(err, sql.ErrNoRows) && kind == Token:
		return Bearer{}, fault.New(fault.Unauthenticated, "This API token is unknown or was revoked. Create another on your Account page.")
	case errors.Is(err, sql.ErrNoRows):
		return Bearer{}, fault.New(fault.Unauthenticated, "Your sign-in has ended, so nothing was changed. Sign in again.")
	case err != nil:
		return Bearer{}, err
	}
	if now.Sub(time.Unix(row.Used, 0)) > usedStep {
		// A full disk must not lock people out of the pages that would tell them of it.
		if err := s.store.Write(ctx, func(tx *store.Tx) error {
			return tx.TouchCredential(ctx, db.TouchCredentialParams{ID: row.ID, Used: now.Unix()})
		}); err != nil && ctx.Err() == nil {
			slog.Warn("noting the use of a credential", "error", err)
		}
	}
	return Bearer{actorOf(row.User), row.ID}, nil
}

// Credentials lists the actor's own sessions and tokens, newest first.
func (s *Service) Credentials(ctx context.Context, actor Actor) ([]Credential, error) {
	rows, err := s.store.Read.CredentialsOfUser(ctx, db.CredentialsOfUserParams{UserID: actor.ID, Now: s.now().Unix()})
	credentials := make([]Credential, len(rows))
	for i, row := range rows {
		credentials[i] = Credential{ID: row.ID, Kind: CredentialKind(row.Kind), Label: row.Label, Created: time.Unix(row.Created, 0)}
		if row.Used != 0 {
			credentials[i].Used = time.Unix(row.Used, 0)
		}
	}
	return credentials, err
}

// Revoke ends one of the actor's own sessions or tokens.
func (s *Service) Revoke(ctx context.Context, actor Actor, id int64) error {
	return s.write(ctx, actor, journal.KindSignIn, func(tx *store.Tx) (string, error) {
		row, err := tx.RemoveCredential(ctx, db.RemoveCredentialParams{ID: id, UserID: actor.ID})
		if errors.Is(err, sql.ErrNoRows) {
			return "", fault.New(fault.NotFound, "This session or token has already ended.")
		}
		if CredentialKind(row.Kind) == Session {
			return "Signed out of " + row.Label, err
		}
		return fmt.Sprintf("Revoked the token %q", row.Label), err
	})
}

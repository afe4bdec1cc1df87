package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

// The length of a password, in characters.
const (
	MinPassword = 8
	MaxPassword = 256
)

// cost is that of Argon2id. Each hash carries its own, so it can be raised.
type cost struct{ kibibytes, passes uint32 }

const hashFormat = "argon2id m=%d t=%d %s %x"

var presentCost = cost{kibibytes: 32 << 10, passes: 3}

func (s *Service) derive(password, salt string, c cost) []byte {
	s.hashing <- struct{}{}
	defer func() { <-s.hashing }()
	// Keyboards differ in how they spell an accented letter.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(salt), c.passes, c.kibibytes, 1, 32)
}

// hash checks a new password and returns what is stored of it.
func (s *Service) hash(password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > MaxPassword {
		return "", fault.Field("password", "Use a password of %d to %d characters.", MinPassword, MaxPassword)
	}
	if !utf8.ValidString(password) || strings.ContainsFunc(password, unicode.IsControl) {
		return "", fault.Field("password", "Use a password that can be typed: one line of UTF-8 text, with no control character.")
	}
	salt := rand.Text()
	return fmt.Sprintf(hashFormat, presentCost.kibibytes, presentCost.passes, salt, s.derive(password, salt, presentCost)), nil
}

// matches takes as long when there is no stored hash, so that its time does not tell which names exist.
func (s *Service) matches(password, stored string) bool {
	c, salt, want := presentCost, "", []byte(nil)
	_, err := fmt.Sscanf(stored, hashFormat, &c.kibibytes, &c.passes, &salt, &want)
	return subtle.ConstantTimeCompare(s.derive(password, salt, c), want) == 1 && err == nil
}

// verify returns the user with that name and password. Its attempts are throttled and its failures journaled.
func (s *Service) verify(ctx context.Context, name, password string) (db.User, error) {
	wrong := fault.New(fault.Unauthenticated, "The name or the password is wrong.")
	name = canonical(name)
	if len(name) > maxName || len(password) > MaxPassword*utf8.UTFMax {
		return db.User{}, wrong
	}
	user, err := s.store.Read.UserByName(ctx, name)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return db.User{}, err
	}
	// The stored hash is part of the key, so that recovering a password also ends the wait.
	key := name + " " + user.Password
	if err := s.throttle.attempt(key, s.now()); err != nil {
		return db.User{}, err
	}
	if !s.matches(password, user.Password) {
		// An unknown name is left out: it may be a password typed into the wrong field.
		s.failures.Record(journal.Event{Area: journal.AreaAccounts, Kind: journal.KindSignIn, Name: "Wrong name or password", Preview: user.Name})
		return db.User{}, wrong
	}
	s.throttle.forget(key)
	return user, nil
}

// Verify returns the actor with that name and password, and opens no session.
func (s *Service) Verify(ctx context.Context, name, password string) (Actor, error) {
	user, err := s.verify(ctx, name, password)
	return actorOf(user), err
}

// ChangePassword replaces the password of a session's user and ends their other sessions.
func (s *Service) ChangePassword(ctx context.Context, session Bearer, present, password string) error {
	user, err := s.verify(ctx, session.Name, present)
	if fault.Is(err, fault.Unauthenticated) {
		return fault.Field("present", "This is not your present password.")
	} else if err != nil {
		return err
	}
	hash, err := s.hash(password)
	if err != nil {
		return err
	}
	return s.write(ctx, session.Actor, journal.KindChange, func(tx *store.Tx) (string, error) {
		if err := stillHasPassword(ctx, tx, user); err != nil {
			return "", err
		}
		return "Changed own password", errors.Join(
			tx.SetUserPassword(ctx, db.SetUserPasswordParams{ID: user.ID, Password: hash}),
			tx.RemoveOtherSessions(ctx, db.RemoveOtherSessionsParams{UserID: user.ID, ID: session.Credential}))
	})
}

// ResetPassword gives a user a new password and revokes all their sessions and
// tokens, since whoever knew the old one may have made some.
func (s *Service) ResetPassword(ctx context.Context, actor Actor, name, password string) error {
	if err := actor.Need(Administer); err != nil {
		return err
	}
	hash, err := s.hash(password)
	if err != nil {
		return err
	}
	return s.changeUser(ctx, actor, name, func(tx *store.Tx, user db.User) (string, error) {
		return "Reset the password of " + user.Name, errors.Join(
			tx.SetUserPassword(ctx, db.SetUserPasswordParams{ID: user.ID, Password: hash}),
			tx.RemoveCredentialsOfUser(ctx, user.ID))
	})
}

// stillHasPassword refuses what rests on a password that was replaced while it was being checked.
func stillHasPassword(ctx context.Context, tx *store.Tx, user db.User) error {
	now, err := tx.UserByName(ctx, user.Name)
	if errors.Is(err, sql.ErrNoRows) || err == nil && now.Password != user.Password {
		return fault.New(fault.Unauthenticated, "The password has just been changed. Sign in with the new one.")
	}
	return err
}

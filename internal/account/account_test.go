package account_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

const password = "first pässword"

var must = stationtest.Must

// fixture is a station with an admin, and a clock that stands still until it is moved.
type fixture struct {
	*account.Service
	t       *testing.T
	station *station.Station
	admin   account.Actor
	now     time.Time
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	s := stationtest.New(t)
	f := &fixture{Service: s.Accounts, t: t, station: s, now: time.Now()}
	f.SetClock(func() time.Time { return f.now })
	var err error
	f.admin, err = f.Setup(t.Context(), " Admin ", password)
	must(t, err)
	return f
}

func (f *fixture) signIn(name, replaced string) string {
	f.t.Helper()
	secret, err := f.SignIn(f.t.Context(), name, password, "Chrome", replaced)
	must(f.t, err)
	return secret
}

func (f *fixture) token() string {
	f.t.Helper()
	secret, err := f.NewToken(f.t.Context(), f.admin, "script")
	must(f.t, err)
	return secret
}

func (f *fixture) bearer(kind account.CredentialKind, secret string) account.Bearer {
	bearer, _ := f.Authenticate(f.t.Context(), kind, secret)
	return bearer
}

func (f *fixture) wantValid(what string, kind account.CredentialKind, secret string, want bool) {
	f.t.Helper()
	if got := f.bearer(kind, secret).Can(account.Read); got != want {
		f.t.Errorf("%s: valid is %v", what, got)
	}
}

func wantKind(t *testing.T, what string, err error, kind fault.Kind) {
	t.Helper()
	if !fault.Is(err, kind) {
		t.Errorf("%s: got %v, want a fault of kind %d", what, err, kind)
	}
}

func TestOnlyOneOfManyBecomesTheFirstAdmin(t *testing.T) {
	accounts := stationtest.New(t).Accounts
	key, err := accounts.SetupKey(t.Context())
	must(t, err)
	must(t, accounts.CheckSetupKey(t.Context(), key))
	wantKind(t, "no key", accounts.CheckSetupKey(t.Context(), ""), fault.Forbidden)

	var created atomic.Int32
	var all sync.WaitGroup
	for _, name := range []string{"admin", "manager", "reviewer"} {
		all.Go(func() {
			if _, err := accounts.Setup(t.Context(), name, password); err == nil {
				created.Add(1)
			}
		})
	}
	if all.Wait(); created.Load() != 1 {
		t.Errorf("%d first admins", created.Load())
	}
	for _, key := range []string{key, ""} {
		wantKind(t, "the link, afterwards", accounts.CheckSetupKey(t.Context(), key), fault.Conflict)
	}
}

func TestBadUsersAreRefusedByField(t *testing.T) {
	f := newFixture(t)
	for field, users := range map[string][]account.NewUser{
		"name": {
			{Name: ""}, {Name: "ADMIN"}, {Name: "аdmin"}, {Name: "a b"}, {Name: "a/b"}, {Name: ".."},
			{Name: "Interlock"}, {Name: "agent: x"}, {Name: strings.Repeat("a", 65)},
		},
		"role":     {{Name: "manager", Role: account.Agent}},
		"password": {{Name: "manager", Password: "ééééééé"}, {Name: "manager", Password: strings.Repeat("a", 257)}, {Name: "manager", Password: "two lines\nof it"}},
	} {
		for _, user := range users {
			if field != "role" {
				user.Role = account.Manager
			}
			if field != "password" {
				user.Password = password
			}
			if got := fault.Public(f.AddUser(t.Context(), f.admin, user)); got.Field != field {
				t.Errorf("%+v: %q, by the field %q", user, got, got.Field)
			}
		}
	}
	if users, err := f.Users(t.Context(), f.admin); err != nil || len(users) != 1 {
		t.Errorf("users: %v, %v", users, err)
	}
}

func TestOnlyAdminsManageUsersAndOneAlwaysRemains(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	manager := account.NewUser{Name: "manager", Role: account.Manager, Password: password}
	for _, actor := range []account.Actor{stationtest.Manager, stationtest.Reviewer, {Role: account.Agent}} {
		_, listing := f.Users(ctx, actor)
		for _, err := range []error{
			listing, f.AddUser(ctx, actor, manager), f.SetRole(ctx, actor, "admin", account.Admin),
			f.RemoveUser(ctx, actor, "admin"), f.ResetPassword(ctx, actor, "admin", password),
		} {
			wantKind(t, string(actor.Role), err, fault.Forbidden)
		}
	}
	wantKind(t, "demoting the last admin", f.SetRole(ctx, f.admin, "admin", account.Reviewer), fault.Conflict)
	wantKind(t, "removing the last admin", f.RemoveUser(ctx, f.admin, "admin"), fault.Conflict)

	must(t, f.AddUser(ctx, f.admin, manager))
	session, token := f.signIn("manager", ""), f.token()
	must(t, f.SetRole(ctx, f.admin, "manager", account.Admin))
	if role := f.bearer(account.Session, session).Role; role != account.Admin {
		t.Errorf("an open session has the role %q", role)
	}
	must(t, f.RemoveUser(ctx, f.admin, "admin"))
	f.wantValid("a removed user's token", account.Token, token, false)
}

func TestSessionsRotateExpireAndAreRevoked(t *testing.T) {
	f := newFixture(t)
	first, other, token := f.signIn("ADMIN", ""), f.signIn("admin", ""), f.token()
	second := f.signIn("admin", first)
	f.wantValid("the replaced session", account.Session, first, false)
	f.wantValid("a session as a token", account.Token, second, false)
	f.wantValid("a token as a session", account.Session, token, false)

	id := f.bearer(account.Session, other).Credential
	wantKind(t, "revoking another's", f.Revoke(t.Context(), stationtest.Manager, id), fault.NotFound)
	must(t, f.Revoke(t.Context(), f.admin, id))
	f.wantValid("the revoked session", account.Session, other, false)

	f.now = f.now.Add(account.SessionLifetime - time.Second)
	f.wantValid("a session near its end", account.Session, second, true)
	f.now = f.now.Add(time.Second)
	f.wantValid("an expired session", account.Session, second, false)
	f.wantValid("an old token", account.Token, token, true)
}

func TestNewPasswordsEndWhatTheOldOneOpened(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	here, elsewhere, token := f.signIn("admin", ""), f.signIn("admin", ""), f.token()
	session := f.bearer(account.Session, here)
	if got := fault.Public(f.ChangePassword(ctx, session, "not this one", "caf\u00e9 au lait")); got.Field != "present" {
		t.Errorf("with a wrong present password: %v", got)
	}
	must(t, f.ChangePassword(ctx, session, password, "caf\u00e9 au lait"))
	_, err := f.Verify(ctx, "admin", "cafe\u0301 au lait")
	must(t, err)
	f.wantValid("this session", account.Session, here, true)
	f.wantValid("another session", account.Session, elsewhere, false)
	f.wantValid("a token after a change", account.Token, token, true)

	must(t, f.ResetPassword(ctx, account.System, "admin", password))
	f.wantValid("a session after a reset", account.Session, here, false)
	f.wantValid("a token after a reset", account.Token, token, false)
}

func TestGuessesAreThrottledEvenAllAtOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	for _, name := range []string{"admin", "nobody"} {
		var checked atomic.Int32
		var all sync.WaitGroup
		for range 30 {
			all.Go(func() {
				if _, err := f.Verify(ctx, name, "a guess"); !fault.Is(err, fault.Limit) {
					checked.Add(1)
				}
			})
		}
		if all.Wait(); checked.Load() != 5 {
			t.Errorf("%d guesses at %s were checked", checked.Load(), name)
		}
	}
	_, err := f.Verify(ctx, "admin", password)
	wantKind(t, "the right password, during the wait", err, fault.Limit)
	f.now = f.now.Add(10 * time.Second)
	_, err = f.Verify(ctx, "admin", "a guess")
	wantKind(t, "a guess after the wait", err, fault.Unauthenticated)
	if _, err = f.Verify(ctx, "admin", password); err == nil || !strings.Contains(err.Error(), "20s") {
		t.Errorf("the second wait: %v", err)
	}
	must(t, f.ResetPassword(ctx, account.System, "admin", password))
	f.signIn("admin", "")
}

func TestNoSecretIsStored(t *testing.T) {
	f := newFixture(t)
	const misplaced = "typed-as-the-name"
	_, err := f.Verify(t.Context(), misplaced, password)
	wantKind(t, "an unknown name", err, fault.Unauthenticated)
	secrets := []string{password, misplaced, f.signIn("admin", ""), f.token()}

	events, err := f.station.Journal.Query(t.Context(), journal.Filter{Area: journal.AreaAccounts})
	if err != nil || len(events.Entries) != 4 {
		t.Errorf("setup, a failure, a sign-in and a token left %+v, %v", events.Entries, err)
	}
	files, err := filepath.Glob(filepath.Join(f.station.Data, "*.db*"))
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds %q", file, secret)
			}
		}
	}
}

package backup_test

import (
	"path/filepath"
	"testing"

	"interlock/internal/account"
	"interlock/internal/backup"
	. "interlock/internal/station/stationtest"
	"interlock/store"
	"interlock/store/db"
)

func TestWhatWasRevokedSinceABackupStaysRevoked(t *testing.T) {
	ctx, s, file := t.Context(), New(t), filepath.Join(t.TempDir(), "backup.zip")
	admin, err := s.Accounts.Setup(ctx, "admin", "a password for tests")
	Must(t, err)
	tokens := map[string]string{}
	for _, label := range []string{"kept", "leaked"} {
		tokens[label], err = s.Accounts.NewToken(ctx, admin, label)
		Must(t, err)
	}
	putHost := func(facts string) {
		Must(t, s.Store.Write(ctx, func(tx *store.Tx) error {
			return tx.PutHost(ctx, db.PutHostParams{ID: "0123456789abcdef", PublicKey: "key", Facts: []byte(facts)})
		}))
	}
	putHost(`{"id":"0123456789abcdef","name":"laptop"}`)
	Must(t, backup.Save(ctx, s.Data, file, nil))

	putHost(`{"id":"0123456789abcdef","name":"laptop","revoked":"2026-01-02T03:04:05Z"}`)
	credentials, err := s.Accounts.Credentials(ctx, admin)
	Must(t, err)
	for _, credential := range credentials {
		if credential.Label == "leaked" {
			Must(t, s.Accounts.Revoke(ctx, admin, credential.ID))
		}
	}
	archive, err := backup.Open(file)
	Must(t, err)
	defer archive.Close()
	_, err = archive.Stage(ctx, s.Config, nil)
	Must(t, err)
	Must(t, s.Close())
	Must(t, store.Replace(s.Staging()))

	s = Open(t, s.Config)
	for label, token := range tokens {
		if _, err := s.Accounts.Authenticate(ctx, account.Token, token); (err == nil) != (label == "kept") {
			t.Errorf("the token %q gives %v", label, err)
		}
	}
	if host, err := s.Fleet.Host("0123456789abcdef"); err != nil || host.Revoked.IsZero() {
		t.Errorf("the host is %+v, %v", host, err)
	}
}

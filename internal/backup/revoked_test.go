package backup_test

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/backup"
	"interlock/internal/fleet"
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
	putHost := func(revoked time.Time) []byte {
		facts, err := json.Marshal(fleet.Host{ID: "laptop", Revoked: revoked})
		Must(t, err)
		Must(t, s.Store.Write(ctx, func(tx *store.Tx) error {
			return tx.PutHost(ctx, db.PutHostParams{ID: "laptop", PublicKey: "key", Facts: facts})
		}))
		return facts
	}
	putHost(time.Time{})
	Must(t, backup.Save(ctx, s.Data, file, nil))

	revoked := putHost(time.Now())
	credentials, err := s.Accounts.Credentials(ctx, admin)
	Must(t, err)
	for _, credential := range credentials {
		if credential.Label == "leaked" {
			Must(t, s.Accounts.Revoke(ctx, admin, credential.ID))
		}
	}
	archive, err := backup.Open(file)
	Must(t, err)
	defer func() { Must(t, archive.Close()) }()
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
	if hosts, err := s.Store.Read.Hosts(ctx); err != nil || len(hosts) != 1 || !bytes.Equal(hosts[0].Facts, revoked) {
		t.Errorf("the hosts are %s, %v", hosts, err)
	}
}

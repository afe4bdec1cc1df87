package station_test

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/vault"
	"interlock/store"
)

// savedFormat is that of testdata/format7.sql: the rows of a station with an admin, a project, two
// policies, an approved skill, an approved server with a secret, four calls and a refusal.
const savedFormat = 7

func TestDataOfEachEarlierFormatOpensWhole(t *testing.T) {
	files, err := filepath.Glob("../../store/migrations/*.sql")
	Must(t, err)
	for _, file := range files {
		format, err := goose.NumericComponent(file)
		Must(t, err)
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			s := Open(t, dataAt(t, format))
			Must(t, s.Store.Check(t.Context()))
			checkSavedJournal(t, s)
			checkSavedSettings(t, s)
			if format >= 3 {
				_, err := s.Accounts.Verify(t.Context(), "admin", "a password for tests")
				Must(t, err)
			}
			if format >= 4 {
				card, err := s.Catalog.Card(t.Context(), Admin, catalog.Ref{Kind: capability.MCP, Name: "echo"})
				if Must(t, err); card.State != catalog.StateApproved || s.Vault.Redact("stored-secret-0123456789") == "stored-secret-0123456789" {
					t.Errorf("the server is %s, or its secret is forgotten", card.State)
				}
			}
		})
	}
}

func checkSavedJournal(t *testing.T, s *station.Station) {
	t.Helper()
	page, err := s.Journal.Query(t.Context(), journal.Filter{Result: journal.Success, Limit: 10})
	if Must(t, err); len(page.Entries) != 4 {
		t.Errorf("%d of 4 calls are found", len(page.Entries))
	}
	check, err := s.Journal.Verify(t.Context(), nil)
	if Must(t, err); len(check.Problems) > 0 {
		t.Errorf("the journal: %q", check.Problems)
	}
}

func checkSavedSettings(t *testing.T, s *station.Station) {
	t.Helper()
	view := s.Settings.View()
	shop, err := view.Project("shop")
	Must(t, err)
	for line, want := range map[string]policy.Decision{"make": policy.Deny, "git push": policy.Deny, "ls": policy.Allow} {
		if got := view.Stack(shop.ID).Decide(policy.Action{Category: policy.Shell, Line: line}).Decision; got != want {
			t.Errorf("%s is %s, want %s", line, got, want)
		}
	}
	first, err := s.Settings.At(t.Context(), 1)
	if Must(t, err); len(first.Projects) != 1 || len(first.Policy.Sections) != 0 {
		t.Errorf("the first revision is %+v", first.Config)
	}
}

// dataAt makes a data folder in that format, with the saved rows of the tables that it has.
func dataAt(t *testing.T, format int64) station.Config {
	t.Helper()
	config := Config(t)
	Must(t, os.Mkdir(config.Data, 0o700))
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		Must(t, err)
		return strings.TrimSpace(string(content))
	}
	key, err := hex.DecodeString(read("format7.key.hex"))
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(config.Data, vault.KeyFile), key, 0o600))

	pool, err := sql.Open("sqlite", filepath.Join(config.Data, store.File)+"?_pragma=synchronous(OFF)&_pragma=journal_mode(WAL)")
	Must(t, err)
	defer func() { Must(t, pool.Close()) }()
	migrations, err := goose.NewProvider(goose.DialectSQLite3, pool, os.DirFS("../../store/migrations"))
	Must(t, err)
	_, err = migrations.UpTo(t.Context(), min(format, savedFormat))
	Must(t, err)
	for statement := range strings.Lines("DELETE FROM this_host; DELETE FROM journal_progress;\n" + read("format7.sql")) {
		if _, err := pool.ExecContext(t.Context(), statement); err != nil && (format >= savedFormat || !strings.Contains(err.Error(), "no such table")) {
			t.Fatal(err)
		}
	}
	_, err = migrations.UpTo(t.Context(), format)
	Must(t, err)
	_, err = pool.ExecContext(t.Context(), fmt.Sprint("PRAGMA user_version=", format))
	Must(t, err)
	return config
}

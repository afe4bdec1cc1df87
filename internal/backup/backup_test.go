package backup_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/backup"
	"interlock/internal/environment"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/store"
)

var passphrase = new("a passphrase for tests")

func saved(t *testing.T, s *station.Station) (*backup.Archive, string) {
	path := filepath.Join(t.TempDir(), "a backup?.zip")
	Must(t, backup.Save(t.Context(), s.Data, path, passphrase))
	archive, err := backup.Open(path)
	Must(t, err)
	t.Cleanup(func() { Must(t, archive.Close()) })
	return archive, path
}

func restore(t *testing.T, archive *backup.Archive, config station.Config) *station.Station {
	unstage, err := archive.Stage(t.Context(), config, passphrase)
	Must(t, err)
	Must(t, store.Replace(config.Staging()))
	Must(t, unstage())
	return Open(t, config)
}

func keepSecret(t *testing.T, s *station.Station, value string) {
	Must(t, s.Environment.Set(t.Context(), Admin, environment.Setting{Ref: environment.Ref{Name: "KEY"}, Kind: environment.UseOnly, Value: value}))
}

func wantSecret(t *testing.T, s *station.Station, want string) {
	t.Helper()
	Must(t, s.Environment.Unlock(Admin))
	if got, err := s.Environment.Credential("", "KEY"); got != want {
		t.Errorf("the secret is %q, want %q: %v", got, want, err)
	}
}

func says(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestSecretsOpenInAFolderOfAnyName(t *testing.T) {
	s := New(t)
	keepSecret(t, s, "plum-orchard")
	archive, _ := saved(t, s)
	other := Config(t)
	other.Data = filepath.Join(t.TempDir(), "my [data] #1")
	Must(t, Open(t, other).Close())
	wantSecret(t, restore(t, archive, other), "plum-orchard")
	if locks, _ := fs.Glob(os.DirFS(other.Data), store.ReplacedPattern+"/*.lock"); len(locks) > 0 {
		t.Errorf("locks that may be held were moved: %v", locks)
	}
}

func TestWhatMakesWayTakesItsKey(t *testing.T) {
	s := New(t)
	archive, _ := saved(t, s)
	keepSecret(t, s, "stored later")
	Must(t, s.Close())

	keepSecret(t, restore(t, archive, s.Config), "stored after the restore")
	aside, _ := fs.Glob(os.DirFS(s.Data), store.ReplacedPattern)
	former := s.Config
	former.Data = filepath.Join(s.Data, aside[0])
	wantSecret(t, Open(t, former), "stored later")
}

func TestOnlyOneBackupIsStagedAtATime(t *testing.T) {
	s := New(t)
	archive, _ := saved(t, s)
	unstage, err := archive.Stage(t.Context(), s.Config, nil)
	Must(t, err)
	_, err = archive.Stage(t.Context(), s.Config, passphrase)
	says(t, err, "under way")
	Must(t, store.Replace(s.Staging()))
	Must(t, unstage())
	_, err = archive.Stage(t.Context(), s.Config, nil)
	says(t, err, "`interlock serve` once")
}

func TestAnInterruptionOrADamagedFileLeavesNothing(t *testing.T) {
	s := New(t)
	archive, path := saved(t, s)
	ended, end := context.WithCancel(t.Context())
	end()
	folder := t.TempDir()
	says(t, backup.Save(ended, s.Data, filepath.Join(folder, "b.zip"), nil), "Interrupted")
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	_, err := archive.Stage(ended, s.Config, nil)
	says(t, err, "Interrupted")

	whole, err := os.ReadFile(path)
	Must(t, err)
	copy(whole[len(whole)/2:], "damage")
	for _, content := range [][]byte{nil, whole[:len(whole)-30], whole} {
		path := filepath.Join(t.TempDir(), "b.zip")
		Must(t, os.WriteFile(path, content, 0o600))
		damaged, err := backup.Open(path)
		if err == nil {
			_, err = damaged.Stage(t.Context(), s.Config, nil)
			Must(t, damaged.Close())
		}
		says(t, err, "cut short or damaged")
	}
	if _, err := os.Stat(s.Staging()); err == nil {
		t.Error("the staged files were left")
	}
}

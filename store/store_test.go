package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"interlock/internal/fault"
	"interlock/store/db"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func addBlock(tx *Tx, block int64) error {
	return tx.AddTerm(context.Background(), db.AddTermParams{Term: "t", Block: block, Bits: 1})
}

func blocks(t *testing.T, s *Store) []int64 {
	t.Helper()
	rows, err := s.Read.TermBlocks(t.Context(), db.TermBlocksParams{Term: "t", Block: 1 << 40, Limit: -1})
	must(t, err)
	var found []int64
	for _, row := range slices.Backward(rows) {
		found = append(found, row.Block)
	}
	return found
}

func TestOneWritesFailureUndoesOnlyItself(t *testing.T) {
	s := openAt(t, t.TempDir())
	const writes = 9
	// The first write holds the writer until all others wait, so they share a commit.
	var group sync.WaitGroup
	fates := make([]bool, writes)
	must(t, s.Write(t.Context(), func(*Tx) error {
		for i := range int64(writes) {
			group.Go(func() {
				err := s.Write(t.Context(), func(tx *Tx) error {
					tx.Then(func(committed bool) { fates[i] = committed })
					err := addBlock(tx, i)
					switch i % 3 {
					case 1:
						return errors.New("no")
					case 2:
						panic("no")
					}
					return err
				})
				if (err == nil) != (i%3 == 0) || fates[i] != (err == nil) {
					t.Errorf("write %d: error %v, committed %t", i, err, fates[i])
				}
			})
		}
		for waiting := 0; waiting < writes; runtime.Gosched() {
			s.writer.mu.Lock()
			waiting = len(s.writer.waiting)
			s.writer.mu.Unlock()
		}
		return nil
	}))
	group.Wait()
	if got := blocks(t, s); !slices.Equal(got, []int64{0, 3, 6}) {
		t.Errorf("stored %v", got)
	}
}

func TestWritesAreSynced(t *testing.T) {
	s := openAt(t, t.TempDir())
	must(t, s.Write(t.Context(), func(*Tx) error { return nil }))
	var mode string
	var synchronous int
	must(t, s.writer.conn.QueryRowContext(t.Context(), "SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous))
	if mode != "wal" || synchronous != 2 {
		t.Errorf("journal_mode %s, synchronous %d; want wal and FULL (2)", mode, synchronous)
	}
}

func TestOnlyCommittedWritesSignal(t *testing.T) {
	s := openAt(t, t.TempDir())
	listener := s.Listen()
	defer listener.Close()
	if s.Write(t.Context(), func(tx *Tx) error { tx.Signal(TopicAsks); return errors.New("no") }) == nil {
		t.Fatal("the failed write returned no error")
	}
	for range 2 {
		must(t, s.Write(t.Context(), func(tx *Tx) error { tx.Signal(TopicEvents); return nil }))
	}
	<-listener.Ready
	if got := listener.Take(); !slices.Equal(got, []Topic{TopicEvents}) {
		t.Errorf("heard %v", got)
	}
}

func TestDataIsPrivateAndKeepsItsHost(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data #1 100%")
	first := openAt(t, dir)
	if again := openAt(t, dir); len(first.Host) != 16 || again.Host != first.Host || openAt(t, t.TempDir()).Host == first.Host {
		t.Errorf("host %q, then %q", first.Host, again.Host)
	}
	for _, path := range []string{dir, filepath.Join(dir, File), filepath.Join(dir, File+"-wal")} {
		info, err := os.Stat(path)
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestUnusableDatabaseIsRefusedUntouched(t *testing.T) {
	withVersion := func(version string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			s := openAt(t, dir)
			_, err := s.pool.ExecContext(t.Context(), "PRAGMA user_version="+version)
			must(t, errors.Join(err, s.Close()))
		}
	}
	for name, c := range map[string]struct {
		prepare func(*testing.T, string)
		open    func(context.Context, string) (*Store, error)
		want    string
	}{
		"newer":                {withVersion("9999"), Open, "newer Interlock"},
		"older, not migrating": {withVersion("0"), OpenExisting, "older Interlock"},
		"damaged": {func(t *testing.T, dir string) {
			must(t, os.WriteFile(filepath.Join(dir, File), bytes.Repeat([]byte("junk"), 4096), 0o600))
		}, Open, "interlock restore FILE"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c.prepare(t, dir)
			before, err := os.ReadFile(filepath.Join(dir, File))
			must(t, err)
			if _, err := c.open(t.Context(), dir); err == nil || !strings.Contains(fault.Public(err).Message, c.want) {
				t.Errorf("error %v, want %q", err, c.want)
			}
			if after, _ := os.ReadFile(filepath.Join(dir, File)); !bytes.Equal(before, after) {
				t.Error("the file changed")
			}
		})
	}
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := OpenExisting(t.Context(), dir)
	if left, _ := os.ReadDir(dir); !fault.Is(err, fault.NotFound) || len(left) > 0 {
		t.Errorf("error %v, left %v", err, left)
	}
}

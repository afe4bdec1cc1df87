package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"interlock/internal/fault"
)

// replacement returns a folder whose database has block 1 only in its log, and into which one with block 2 is to come.
func replacement(t *testing.T) (dir string, old *Store) {
	t.Helper()
	dir, other := t.TempDir(), openAt(t, t.TempDir())
	old, staging := openAt(t, dir), filepath.Join(dir, "staging")
	must(t, old.Write(t.Context(), func(tx *Tx) error { return addBlock(tx, 1) }))
	must(t, other.Write(t.Context(), func(tx *Tx) error { return addBlock(tx, 2) }))
	must(t, os.MkdirAll(Incoming(staging), 0o700))
	must(t, Copy(t.Context(), other.Dir, filepath.Join(Incoming(staging), File)))
	must(t, Replace(staging))
	return dir, old
}

func TestAReplacementWaitsForThoseWhoHaveTheDatabaseOpen(t *testing.T) {
	dir, old := replacement(t)
	if _, err := OpenExisting(t.Context(), dir); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a hook would decide on data that is about to go: %v", err)
	}
	closed := make(chan error)
	go func() {
		err := old.Write(t.Context(), func(tx *Tx) error { return addBlock(tx, 3) })
		closed <- errors.Join(err, old.Close())
	}()
	now := openAt(t, dir)
	must(t, <-closed)
	kept, _ := filepath.Glob(filepath.Join(dir, Replaced+"*"))
	if got := blocks(t, now); !slices.Equal(got, []int64{2}) || len(kept) != 1 || len(blocks(t, openAt(t, kept[0]))) != 2 {
		t.Errorf("the folder has %v, and kept %v", got, kept)
	}
}

func TestAnInterruptedReplacementIsFinished(t *testing.T) {
	for steps := range 5 {
		t.Run(fmt.Sprint(steps), func(t *testing.T) {
			live, _ := replacement(t)
			dir := t.TempDir() // as a crash leaves it
			must(t, os.CopyFS(dir, os.DirFS(live)))
			aside := filepath.Join(dir, replacing)
			moves := []string{File, File + "-wal", File + "-shm"}
			for _, name := range moves[:min(steps, len(moves))] {
				must(t, os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)))
			}
			if steps > len(moves) {
				must(t, os.Rename(filepath.Join(Incoming(aside), File), filepath.Join(dir, File)))
			}
			now := blocks(t, openAt(t, dir))
			kept, _ := filepath.Glob(filepath.Join(dir, Replaced+"*"))
			if !slices.Equal(now, []int64{2}) || len(kept) != 1 || !slices.Equal(blocks(t, openAt(t, kept[0])), []int64{1}) {
				t.Errorf("the folder has %v, and kept %v", now, kept)
			}
		})
	}
}

func TestWhatIsDisplacedLeavesWithOrWithoutASuccessor(t *testing.T) {
	dir := t.TempDir()
	staging := filepath.Join(dir, "staging")
	must(t, os.MkdirAll(Incoming(staging), 0o700))
	for name, text := range map[string]string{"key": "old", "mail": "old", "other": "old", "staging/incoming/key": "new"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	must(t, Displace(staging, "key", "mail", "absent"))
	must(t, Replace(staging))
	openAt(t, dir)
	aside, _ := filepath.Glob(filepath.Join(dir, ReplacedPattern))
	for folder, want := range map[string]string{dir: "key=new mail= other=old displaced= ", aside[0]: "key=old mail=old other= displaced= "} {
		got := ""
		for _, name := range []string{"key", "mail", "other", displaced} {
			text, _ := os.ReadFile(filepath.Join(folder, name))
			got += name + "=" + string(text) + " "
		}
		if got != want {
			t.Errorf("%s has %s, want %s", folder, got, want)
		}
	}
}

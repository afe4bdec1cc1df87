package watch_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"interlock/internal/watch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(t, os.Rename(path+".new", path))
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

// follow runs a watcher that reads one file, and returns a wait for its content.
// Unless the limit is 0, only a notification can end that wait.
func follow(t *testing.T, file, watched string, limit int, matters func([]string) bool) func(string) {
	t.Helper()
	var seen atomic.Value
	var scans atomic.Int64
	w := watch.New(func(context.Context) []string {
		content, _ := os.ReadFile(file)
		seen.Store(string(content))
		scans.Add(1)
		return []string{watched}
	})
	w.Settle, w.Poll, w.Recheck, w.Limit, w.Matters = time.Millisecond, 5*time.Millisecond, time.Hour, min(limit, w.Limit), matters
	done := make(chan struct{})
	go func() { defer close(done); w.Run(t.Context()) }()
	t.Cleanup(func() { <-done })
	until(t, "the scan that follows the first watches", func() bool { return scans.Load() >= 2 })
	return func(want string) {
		t.Helper()
		until(t, want, func() bool { return seen.Load() == want })
	}
}

func TestAFileIsFollowedThroughMissingFoldersAndRenames(t *testing.T) {
	for _, limit := range []int{100, 0} {
		top := filepath.Join(t.TempDir(), "app")
		file := filepath.Join(top, "user", "settings.json")
		sees := follow(t, file, file, limit, nil)
		for _, content := range []string{"created", "replaced"} {
			put(t, file, content)
			sees(content)
		}
		must(t, os.RemoveAll(top))
		sees("")
		put(t, file, "back")
		sees("back")
	}
}

func TestAFolderOrAnEndingCoversNewFiles(t *testing.T) {
	for _, name := range []string{".", "*.toml"} {
		dir := t.TempDir()
		sees := follow(t, filepath.Join(dir, "a.toml"), filepath.Join(dir, name), 100, nil)
		put(t, filepath.Join(dir, "a.toml"), "new")
		sees("new")
	}
}

func TestALinkIsFollowedToItsTarget(t *testing.T) {
	link, target := filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "target")
	put(t, target, "old")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	sees := follow(t, link, link, 100, nil)
	put(t, target, "new")
	sees("new")
}

func TestNeighboursAreIgnored(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems poll")
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "settings.json")
	sees := follow(t, file, file, 100, func(changed []string) bool {
		if !slices.Equal(changed, []string{file}) {
			t.Errorf("woken by %v", changed)
		}
		return true
	})
	put(t, filepath.Join(dir, "history.log"), "noise")
	put(t, file, "new")
	sees("new")
}

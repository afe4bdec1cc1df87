// Package watch repeats a scan whenever the files that it rests on change.
package watch

import (
	"context"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watcher runs Scan at once, then after each change and from time to time.
type Watcher struct {
	// Scan does the work, and returns the paths that it rests on, the most important
	// first. They need not exist. A folder stands for what is directly in it, and a
	// name that starts with "*" for every name that ends like it.
	Scan func(context.Context) []string
	// Matters, if set, can dismiss changes at these paths, whose folders' links are resolved.
	Matters func(changed []string) bool
	// Wake, if set, asks for a scan.
	Wake <-chan struct{}

	Settle  time.Duration // how long changes gather before a scan
	Recheck time.Duration // the time between scans while every folder is watched
	Poll    time.Duration // the same, while some cannot be
	Limit   int           // the most folders to watch
}

// New returns a watcher with the usual times and limit.
func New(scan func(context.Context) []string) *Watcher {
	w := &Watcher{Scan: scan, Settle: 300 * time.Millisecond, Recheck: time.Minute, Poll: 3 * time.Second, Limit: 4096}
	if runtime.GOOS != "linux" {
		// On macOS a watch opens every file of its folder, which for the home folder asks the
		// person for access to their documents. On Windows it keeps the folders above it from being renamed.
		w.Limit = 0
	}
	return w
}

// idleShare keeps the watcher idle for this many times as long as it works.
const idleShare = 20

// Run returns when ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var events <-chan fsnotify.Event
	var overflows <-chan error
	notify, err := fsnotify.NewWatcher()
	if err == nil { // otherwise the system has no watches left, and polling takes over
		defer func() { _ = notify.Close() }()
		events, overflows = notify.Events, notify.Errors
	}
	var (
		wanted  interests
		changed = map[string]bool{}
		settled <-chan time.Time
		rest    time.Duration
	)
	due := time.NewTimer(0)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if wanted.covers(event.Name) {
				if changed[event.Name] = true; settled == nil {
					settled = time.After(max(w.Settle, min(rest, w.Poll)))
				}
			}
		case <-settled:
			start := time.Now()
			if w.Matters == nil || w.Matters(slices.Collect(maps.Keys(changed))) {
				due.Reset(0)
			}
			settled, rest = nil, idleShare*time.Since(start)
			clear(changed)
		case err := <-overflows:
			slog.Warn("changes to files may have been missed, so they are scanned again", "error", err)
			due.Reset(w.Settle)
		case <-w.Wake:
			due.Reset(0)
		case <-due.C:
			start := time.Now()
			wanted = interestsOf(w.Scan(ctx))
			added, complete := w.follow(notify, wanted.folders)
			switch rest = idleShare * time.Since(start); {
			case added: // something may have changed there between the scan and the watch
				due.Reset(w.Settle)
			case complete:
				due.Reset(w.Recheck)
			default:
				due.Reset(min(max(w.Poll, rest), w.Recheck))
			}
		}
	}
}

// follow makes the watches those of the first Limit folders.
func (w *Watcher) follow(notify *fsnotify.Watcher, folders []string) (added, complete bool) {
	if notify == nil {
		return false, false
	}
	complete = len(folders) <= w.Limit
	folders = slices.Sorted(slices.Values(folders[:min(len(folders), w.Limit)]))
	for _, folder := range notify.WatchList() {
		if _, wanted := slices.BinarySearch(folders, folder); !wanted {
			_ = notify.Remove(folder) // it may be gone already
		}
	}
	before := len(notify.WatchList())
	for _, folder := range folders { // adding again moves a watch to a new folder at an old path
		complete = notify.Add(folder) == nil && complete
	}
	return len(notify.WatchList()) > before, complete
}

// interests says which events count. A file is watched through its folder, so that
// replacing it by a rename is seen; a missing one through the nearest folder above it.
type interests struct {
	folders []string            // to watch, with links resolved
	endings map[string][]string // by watched folder: "" for every name in it
	names   map[string]bool
	real    map[string]string // each path that was tried as a folder: its real path, or ""
}

func interestsOf(paths []string) interests {
	in := interests{endings: map[string][]string{}, names: map[string]bool{}, real: map[string]string{}}
	for _, path := range paths {
		in.add(path)
		if folder := in.folder(path); folder != "" {
			in.endings[folder] = []string{""}
		} else if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
			in.add(target)
		}
	}
	return in
}

func (in *interests) add(path string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		folder := in.folder(filepath.Dir(path))
		if folder == "" {
			continue
		}
		in.names[filepath.Join(folder, filepath.Base(path))] = true
		if ending, ok := strings.CutPrefix(filepath.Base(path), "*"); ok {
			in.endings[folder] = append(in.endings[folder], ending)
		}
		return
	}
}

// folder watches a folder and returns its real path, or returns "" if there is none.
func (in *interests) folder(path string) string {
	target, tried := in.real[path]
	if tried {
		return target
	}
	info, err := os.Lstat(path)
	switch above := in.real[filepath.Dir(path)]; {
	case err != nil || info.Mode().IsRegular():
	case info.Mode().Type() == fs.ModeDir && above != "": // one of thousands of skills costs one look
		target = filepath.Join(above, filepath.Base(path))
	default:
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			target, _ = filepath.EvalSymlinks(path) // "" if it has just gone
		}
	}
	in.real[path] = target
	if _, watched := in.endings[target]; target != "" && !watched {
		in.folders, in.endings[target] = append(in.folders, target), nil
	}
	return target
}

func (in *interests) covers(name string) bool {
	_, watched := in.endings[name]
	return watched || in.names[name] ||
		slices.ContainsFunc(in.endings[filepath.Dir(name)], func(ending string) bool { return strings.HasSuffix(name, ending) })
}

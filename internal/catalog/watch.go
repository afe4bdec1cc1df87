package catalog

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/provider"
	"interlock/internal/routine"
	"interlock/internal/settings"
	"interlock/internal/watch"
	"interlock/store"
)

// Watch scans now, and again whenever the providers' files or the projects change,
// all in the background. stop returns once the last scan has ended.
func (c *Catalog) Watch(ctx context.Context) (stop func()) {
	claudeState := c.machine.ServersFile(capability.Claude)
	var scanned [sha256.Size]byte
	var hooks []provider.HookSetup
	watcher := watch.New(func(ctx context.Context) []string {
		scanned = provider.ClaudeStateSum(c.machine)
		findings, err := c.Scan(ctx)
		if err == nil {
			_, err = c.List(ctx, account.System, Filter{Limit: 1}) // so that the next page waits for neither the index nor the totals
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("scanning the providers' files", "error", err)
		}
		// Hooks are connected, trusted and switched off in other processes, which tell no open page.
		setups, hookFiles := c.hookSetups()
		if !reflect.DeepEqual(setups, hooks) {
			hooks = setups
			c.store.Signal(store.TopicCatalog)
		}
		return slices.Concat(hookFiles, findings.Paths(), c.programLocations())
	})
	watcher.Matters = func(changed []string) bool {
		other := func(path string) bool { return filepath.Base(path) != filepath.Base(claudeState) }
		return slices.ContainsFunc(changed, other) || provider.ClaudeStateSum(c.machine) != scanned
	}
	wake := make(chan struct{}, 1)
	watcher.Wake = wake
	rescan := func() {
		routine.Wake(wake)
	}
	c.Subscribe(rescan)
	c.settings.Subscribe(settings.Subscriber{Apply: func(previous, next *settings.View) {
		sameFolders := func(a, b settings.Project) bool { return maps.Equal(a.Folders, b.Folders) }
		if previous.Access.Port != next.Access.Port || !slices.EqualFunc(previous.Projects, next.Projects, sameFolders) {
			rescan()
		}
	}})
	return routine.Start(ctx, watcher.Run)
}

func (c *Catalog) hookSetups() (setups []provider.HookSetup, files []string) {
	for _, p := range provider.Hooked() {
		setups, files = append(setups, c.machine.HookSetup(p)), append(files, c.machine.HooksFile(p))
	}
	return setups, files
}

// programLocations returns the local programs that this host's servers run.
func (c *Catalog) programLocations() []string {
	var paths []string
	if s := c.state.Load(); s != nil {
		for _, p := range s.places {
			if p.Host == c.store.Host {
				paths = append(paths, p.Locations...)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

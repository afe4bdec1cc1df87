package station

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/provider"
	"interlock/internal/task"
	"interlock/internal/vault"
	"interlock/store"
)

// RefuseForeground returns an error, which ends with then, while a server that is not the service has the folder.
func (c Config) RefuseForeground(then string) error {
	if presence, _ := Present(c.Data); presence.Address != "" && !presence.Service {
		return fault.New(fault.Conflict, "Stop the `interlock serve` at http://%s first. %s", presence.Address, then)
	}
	return nil
}

// HasData reports whether a station was ever opened on the folder, even if its database is gone.
func (c Config) HasData() bool { return c.holds(store.File) || c.holds(vault.KeyFile) }

func (c Config) holds(name string) bool {
	_, err := os.Stat(filepath.Join(c.Data, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// hooked returns the providers with hooks, without those that are connected to another
// data folder, and a note on each of those. Only that folder can give their servers back.
func (c Config) hooked() (own []capability.Provider, notes []string) {
	for _, p := range provider.Hooked() {
		if line := c.Machine.HookSetup(p).Line; c.Machine.HookIsForAnother(p, line, c.Data) {
			notes = append(notes, p.Title()+" stays connected, to another data folder. Uninstall again with the --data that its hook has: "+line)
		} else {
			own = append(own, p)
		}
	}
	return own, notes
}

// PreviewUninstall lists what Uninstall would do, each step worded to follow "will".
func (c Config) PreviewUninstall(ctx context.Context, purge bool) (steps []string) {
	if status := c.Background().Status(ctx); status.Installed() {
		steps = append(steps, "stop the service, and remove "+status.File)
		if status.Tray != "" {
			steps = append(steps, "remove the tray's "+status.Tray)
		}
	}
	if s, err := OpenExisting(ctx, c); err == nil { // Uninstall reports what cannot be read
		moves, _ := s.Catalog.Moves(ctx, account.System, "")
		for _, move := range moves {
			steps = append(steps, "move "+move.Name+" back to "+move.Source)
		}
		_ = s.Close()
	}
	own, _ := c.hooked()
	for _, p := range own {
		preview, _ := c.Installer().PreviewDisconnect(p)
		for _, file := range preview.Files {
			steps = append(steps, "disconnect "+p.Title()+" in "+file.Path)
		}
	}
	if !c.HasData() {
		return append(steps, "find no data in "+c.Data+"; if it is elsewhere, name it with --data")
	}
	if purge {
		return append(steps, "delete the users, rules, added servers, secrets and journal in "+c.Data)
	}
	return append(steps, "keep the data in "+c.Data)
}

// Uninstall takes Interlock out of the providers' files and the service manager, and returns
// what the person should know. It goes on past a failure, but deletes the data only if
// there was none: the data holds the only copy of a moved server's configuration.
func (c Config) Uninstall(ctx context.Context, purge bool) (notes []string, err error) {
	if err := c.RefuseForeground("Nothing was changed."); err != nil {
		return nil, err
	}
	failures := []error{os.RemoveAll(filepath.Join(c.Data, fleet.Folder)), c.Background().Uninstall(ctx)}
	var s *Station
	own, others := c.hooked()
	if c.holds(store.File) {
		if s, err = Open(ctx, c); err == nil {
			notes, err = s.undoMoves(ctx, own)
		}
		failures = append(failures, err)
	}
	notes = append(notes, others...)
	for _, p := range own {
		preview, err := c.Installer().PreviewDisconnect(p)
		if err == nil {
			err = preview.Apply()
		}
		if err == nil && s != nil {
			err = s.Hooks.Record(ctx, account.System, "Disconnected", preview)
		}
		failures = append(failures, err)
	}
	if s != nil {
		failures = append(failures, s.Close())
	}
	if err := errors.Join(failures...); err != nil {
		return notes, fmt.Errorf("%w\nThe other steps were taken, and the data was kept. Mend this, and uninstall again", err)
	}
	if purge && c.HasData() {
		for _, folder := range append(c.replaced(), c.Data) {
			if err := vault.Discard(folder); err != nil {
				notes = append(notes, err.Error())
			}
		}
		if err := c.deleteData(); err != nil {
			return notes, err
		}
		if os.Remove(c.Data) != nil {
			notes = append(notes, c.Data+" holds other files, so the folder was left.")
		}
	}
	return notes, nil
}

func (s *Station) undoMoves(ctx context.Context, own []capability.Provider) (notes []string, err error) {
	moves, err := s.Catalog.Moves(ctx, account.System, "")
	for _, move := range slices.Backward(moves) {
		undone, failure := s.undoMove(ctx, move, slices.Contains(own, move.Provider))
		if err = errors.Join(err, failure); failure == nil && !undone.Exact {
			notes = append(notes, move.Source+" has changed since "+move.Name+" was moved. The server is back, and the changes were kept.")
		}
	}
	return notes, err
}

// undoMove gives a file its former bytes only if it is as the move left it. So what was
// connected after the move is taken out first: the hooks, and then the endpoint's entry.
func (s *Station) undoMove(ctx context.Context, move catalog.Move, mayDisconnect bool) (catalog.Undone, error) {
	for _, plan := range []func(capability.Provider) (provider.Changes, error){s.Machine.PlanUnhook, s.Machine.PlanDisconnect} {
		if !mayDisconnect || s.Catalog.MoveIsIntact(ctx, move.ID) {
			break
		}
		if changes, err := plan(move.Provider); err == nil { // disconnecting meets a failure again, and reports it
			_ = configfile.ApplyAll(changes.Plans...)
		}
	}
	return s.Catalog.UndoServe(ctx, account.System, move.ID)
}

// deleteData deletes by exact name, since the folder may hold other things, such as a person's backup of the database.
func (c Config) deleteData() error {
	files := append(c.Installer().ProgramFiles(), c.Background().Traces()...)
	for _, name := range slices.Concat(store.SideFiles, []string{
		lockFile, addressFile, presenceFile, presenceFile + ".new", "hook.lock", "hook.sock", "migrate.lock", "tray.lock", RestoreLock,
		store.LockFile, store.File, vault.KeyFile + ".lock", vault.KeyFile + ".new", vault.KeyFile,
		vault.SecretKeyFile + ".new", vault.SecretKeyFile,
	}) {
		files = append(files, filepath.Join(c.Data, name))
	}
	var failures []error
	for _, folder := range append(c.replaced(), c.Staging(), filepath.Join(c.Data, task.RunsFolder)) {
		failures = append(failures, os.RemoveAll(folder))
	}
	for _, file := range files {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	_ = os.Remove(filepath.Dir(c.Installer().StableProgram())) // only if it is empty
	return errors.Join(failures...)
}

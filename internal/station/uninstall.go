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
	"interlock/internal/provider"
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

// PreviewUninstall lists what Uninstall would do, each step worded to follow "will".
func (c Config) PreviewUninstall(ctx context.Context, purge bool) (steps []string) {
	if status := c.Background().Status(ctx); status.Installed() {
		steps = append(steps, "stop the service, and remove "+status.File)
	}
	if s, err := OpenExisting(ctx, c); err == nil { // Uninstall reports what cannot be read
		moves, _ := s.Catalog.Moves(ctx, account.System, "")
		for _, move := range moves {
			steps = append(steps, "move "+move.Name+" back to "+move.Source)
		}
		_ = s.Close()
	}
	for _, p := range provider.Hooked() {
		preview, _ := c.Installer().PreviewDisconnect(p)
		for _, file := range preview.Files {
			steps = append(steps, "disconnect "+p.Title()+" in "+file.Path)
		}
	}
	if purge {
		return append(steps, "delete the users, rules, secrets and journal in "+c.Data)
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
	failures := []error{c.Background().Uninstall(ctx)}
	var s *Station
	_, err = os.Stat(filepath.Join(c.Data, store.File))
	hasData := !errors.Is(err, fs.ErrNotExist)
	if hasData {
		if s, err = Open(ctx, c); err == nil {
			notes, err = s.undoMoves(ctx)
		}
		failures = append(failures, err)
	}
	for _, p := range provider.Hooked() {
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
	if purge && hasData {
		if err := c.deleteData(); err != nil {
			return notes, err
		}
		if os.Remove(c.Data) != nil {
			notes = append(notes, c.Data+" holds other files, so the folder was left.")
		}
	}
	return notes, nil
}

func (s *Station) undoMoves(ctx context.Context) (notes []string, err error) {
	moves, err := s.Catalog.Moves(ctx, account.System, "")
	for _, move := range slices.Backward(moves) {
		undone, failure := s.undoMove(ctx, move)
		if err = errors.Join(err, failure); failure == nil && !undone.Exact {
			notes = append(notes, move.Source+" has changed since "+move.Name+" was moved. The server is back, and the changes were kept.")
		}
	}
	return notes, err
}

// undoMove gives a file its former bytes only if it is as the move left it. So what was
// connected after the move is taken out first: the hooks, and then the endpoint's entry.
func (s *Station) undoMove(ctx context.Context, move catalog.Move) (catalog.Undone, error) {
	for _, plan := range []func(capability.Provider) (provider.Changes, error){s.Machine.PlanUnhook, s.Machine.PlanDisconnect} {
		if !slices.Contains(provider.Hooked(), move.Provider) || s.Catalog.MoveIsIntact(ctx, move.ID) {
			break
		}
		if changes, err := plan(move.Provider); err == nil { // disconnecting meets a failure again, and reports it
			_ = configfile.ApplyAll(changes.Plans...)
		}
	}
	return s.Catalog.UndoServe(ctx, account.System, move.ID)
}

// deleteData deletes by name, since --data may have been given a folder that holds other things.
func (c Config) deleteData() error {
	program, _ := filepath.Rel(c.Data, c.Installer().StableProgram()) // which is inside it
	program = filepath.ToSlash(program)
	var failures []error
	for _, pattern := range []string{
		program, program + ".old", "serve.lock", addressFile, presenceFile, "service.json", "service.lock", "service.log", "service.failure",
		"hook.lock", "hook.sock", "migrate.lock", "tray.lock", vault.KeyFile, vault.KeyFile + ".lock", store.File + "-*", store.File,
	} {
		names, _ := fs.Glob(os.DirFS(c.Data), pattern) // the patterns are well formed
		for _, name := range names {
			failures = append(failures, os.Remove(filepath.Join(c.Data, name)))
		}
	}
	_ = os.Remove(filepath.Dir(c.Installer().StableProgram())) // only if it is empty
	return errors.Join(failures...)
}

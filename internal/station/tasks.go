package station

import (
	"context"

	"interlock/internal/journal"
	"interlock/internal/task"
)

// wireTasks connects the station's Tasks to this host's runner. It reads nothing and starts nothing.
func (s *Station) wireTasks() {
	s.Runner = &task.Runner{
		Store: s.Store, Journal: s.Journal, Vault: s.Vault, Settings: s.Settings, Gate: s.Gate, Catalog: s.Catalog,
		Machine: s.Machine, Program: s.Installer(),
		Report: func(ctx context.Context, p task.Progress) error { return s.Tasks.Report(ctx, s.Store.Host, p) },
		Models: s.openModelRoute,
		Environment: func(_ context.Context, run journal.Caller) ([]string, error) {
			return s.Environment.ForExecution(run.Project, run.Provider)
		},
	}
	s.Tasks = &task.Service{
		Store: s.Store, Journal: s.Journal, Vault: s.Vault, Settings: s.Settings, Catalog: s.Catalog, Asks: s.Asks, Local: s.Runner,
	}
	s.Journal.Derive(task.DeriveSessions)
	s.onClose(s.Tasks.Close)
	s.onClose(s.Runner.Close)
}

// RunTasks accounts for the runs that an earlier process left, and sends on the messages
// that wait. The server calls it once hooks and endpoint listen, and stop before they close.
func (s *Station) RunTasks(ctx context.Context) (stop func()) {
	s.Runner.Recover(ctx)
	if !s.Fleet.Joined() { // a host runs only what its station sends
		s.Tasks.Resume(ctx)
	}
	return s.Runner.Close
}

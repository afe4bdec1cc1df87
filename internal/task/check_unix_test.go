//go:build unix

package task_test

import (
	"os"
	"path/filepath"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/mcptest"
	"interlock/internal/task"
	"interlock/internal/wire"
)

func TestAServedServerThatCannotStartHereIsNamedBeforeTheRun(t *testing.T) {
	f := newFixture(t)
	f.script("begin; finish")
	server := mcptest.Stdio(t, wire.Legacy, "docs")
	program := filepath.Join(t.TempDir(), "docs-server")
	must(t, os.Symlink(server.Command, program))
	t.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	server.Command = "docs-server"
	added, err := f.Catalog.AddServer(t.Context(), admin, catalog.NewServer{Name: "docs", Server: server})
	must(t, err)
	_, err = f.Catalog.Approve(t.Context(), admin, catalog.Approval{Ref: added[0].Ref})
	must(t, err)
	_, err = f.Settings.SetAccess(t.Context(), admin, true)
	must(t, err)

	need := task.Need{Project: f.project, Provider: capability.Claude, Selections: []catalog.Ref{added[0].Ref}}
	missing, err := f.Runner.Check(t.Context(), need)
	if must(t, err); len(missing) > 0 {
		t.Fatalf("with its program, it lacks %v", missing)
	}
	must(t, os.Remove(program))
	wantCause(t, f.ended(f.send(task.Outgoing{Text: "go", Selections: need.Selections})), task.Refused, task.CauseGone, "docs-server is not on the PATH")
}

package catalog_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"interlock/internal/catalog"
	"interlock/internal/station/stationtest"
)

func (w world) inventory() catalog.Inventory {
	w.t.Helper()
	inventory, err := w.Catalog.Inventory(w.t.Context(), reviewer)
	must(w.t, err)
	return inventory
}

func (w world) expectDescriptions(want string) {
	w.t.Helper()
	var got []string
	for _, item := range w.inventory().Capabilities {
		got = append(got, item.Name+":"+item.Description)
	}
	if strings.Join(got, ", ") != want {
		w.t.Errorf("got %q, want %s", got, want)
	}
}

func TestAScanForOneNameLeavesTheOthersAsTheyWere(t *testing.T) {
	w := newWorld(t)
	w.write(".claude.json", `{"mcpServers": {"docs": {"command": "docs"}}}`)
	w.skill("greet", "Greets")
	w.skill("other", "Old")
	gone := w.write(".claude/skills/gone/SKILL.md", "---\ndescription: Gone\n---\n")
	w.scan()
	const secret = "a-value-that-only-a-new-server-holds"
	w.write(".claude.json", `{"mcpServers": {"new": {"command": "new", "env": {"API_KEY": "`+secret+`"}}}}`)
	w.skill("greet", "Says "+secret)
	w.skill("other", "New")
	must(t, os.RemoveAll(filepath.Dir(gone)))
	must(t, w.Catalog.Refresh(t.Context(), reviewer, skill("greet"), skill("gone")))
	w.expectDescriptions("docs:, greet:Says [secret], other:Old")
}

func TestAScanForOneNameKeepsItsProblemsCurrent(t *testing.T) {
	w := newWorld(t)
	w.skill("greet", "Greets")
	w.write(".claude/skills/other/SKILL.md", "No front matter.")
	w.scan()
	for _, step := range []struct {
		text     string
		problems int
	}{{"---\ndescription: Fine\n---\n", 1}, {"No front matter.", 2}, {"---\ndescription: Mended\n---\n", 1}} {
		w.write(".claude/skills/greet/SKILL.md", step.text)
		must(t, w.Catalog.Refresh(t.Context(), reviewer, skill("greet")))
		if problems := w.inventory().Problems; len(problems) != step.problems {
			t.Errorf("after %q: %+v", step.text, problems)
		}
	}
}

func TestAScanForOneNameOvertakesAWholeOneAndIsNotUndoneByIt(t *testing.T) {
	var pause atomic.Bool
	paused, resume := make(chan struct{}), make(chan struct{})
	config := stationtest.Config(t)
	config.Machine.Getenv = func(name string) string { // a scan identifies the servers last
		if name == "PAUSE" && pause.CompareAndSwap(true, false) {
			close(paused)
			<-resume
		}
		return ""
	}
	w := world{stationtest.Open(t, config), t}
	w.write(".claude.json", `{"mcpServers": {"slow": {"command": "${PAUSE}/slow"}}}`)
	w.skill("greet", "First")
	w.scan()
	w.skill("greet", "Second")
	w.skill("other", "New")
	pause.Store(true)
	whole := make(chan error)
	go func() { whole <- w.Catalog.Refresh(t.Context(), reviewer) }()
	<-paused
	w.skill("greet", "Third")
	w.skill("late", "Late")
	err := w.Catalog.Refresh(t.Context(), reviewer, skill("greet"), skill("late"))
	close(resume)
	must(t, errors.Join(err, <-whole))
	w.expectDescriptions("slow:, greet:Third, late:Late, other:New")
}

package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/catalog"
)

func (w world) inventory() catalog.Inventory {
	w.t.Helper()
	inventory, err := w.Catalog.Inventory(w.t.Context(), reviewer)
	must(w.t, err)
	return inventory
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
	var got []string
	for _, item := range w.inventory().Capabilities {
		got = append(got, fmt.Sprint(item.Name, ":", item.Description))
	}
	if want := "docs:, greet:Says [secret], other:Old"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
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

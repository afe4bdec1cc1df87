package catalog_test

import (
	"testing"

	"interlock/internal/catalog"
	"interlock/internal/station/stationtest"
)

func TestChangesAreNoticedWithoutAScanBeingAskedFor(t *testing.T) {
	d := newDesk(t, map[string]string{".claude.json": `{"mcpServers": {"first": {"command": "x"}}}`, "app/.mcp.json": `{"mcpServers": {"third": {"command": "x"}}}`})
	defer d.Catalog.Watch(t.Context())()
	listed := func(name string) catalog.Row {
		stationtest.Eventually(t, name+" is listed", func() bool { return len(d.rows(name)) == 1 })
		return d.rows(name)[0]
	}
	listed("first")
	d.put(".claude.json", `{"mcpServers": {"second": {"command": "x"}}}`)
	listed("second")
	_, err := d.Settings.AddProject(t.Context(), stationtest.Admin, "app", d.path("app"))
	stationtest.Must(t, err)
	listed("third")
	d.put(".codex/skills/greet/scripts/run.sh", "one")
	d.put(".codex/skills/greet/SKILL.md", "---\nname: greet\n---\n")
	before := listed("greet").Digest
	d.put(".codex/skills/greet/scripts/run.sh", "two")
	stationtest.Eventually(t, "the skill has changed", func() bool { return listed("greet").Digest != before })
}

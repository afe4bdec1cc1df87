package catalog_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// desk is a station with providers' files in its home. In them, ~ stands for the home.
type desk struct {
	*station.Station
	t *testing.T
}

func newDesk(t *testing.T, files map[string]string) desk {
	t.Helper()
	d := desk{stationtest.New(t), t}
	for name, content := range files {
		d.put(name, content)
	}
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.Machine.Home, name) }

func (d desk) put(name, content string) {
	d.t.Helper()
	stationtest.Must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	stationtest.Must(d.t, os.WriteFile(d.path(name), []byte(strings.ReplaceAll(content, "~", filepath.ToSlash(d.Machine.Home))), 0o600))
}

func (d desk) read(name string) string {
	content, _ := os.ReadFile(d.path(name))
	return strings.ReplaceAll(string(content), filepath.ToSlash(d.Machine.Home), "~")
}

func (d desk) rows(text string) []catalog.Row {
	d.t.Helper()
	listing, err := d.Catalog.List(d.t.Context(), stationtest.Admin, catalog.Filter{Text: text})
	stationtest.Must(d.t, err)
	return listing.Rows
}

// places scans, and returns the places of a name.
func (d desk) places(name string) (places []catalog.Place) {
	d.t.Helper()
	stationtest.Must(d.t, d.Catalog.Refresh(d.t.Context(), stationtest.Admin))
	for _, row := range d.rows("") {
		if row.Name == name {
			places = append(places, row.Places...)
		}
	}
	return places
}

func (d desk) preview(name string) catalog.ServePreview {
	d.t.Helper()
	places := d.places(name)
	preview, err := d.Catalog.PreviewServe(d.t.Context(), stationtest.Manager, places[slices.IndexFunc(places, catalog.Place.Movable)].ID)
	stationtest.Must(d.t, err)
	return preview
}

func (d desk) serve(name string) catalog.Move {
	d.t.Helper()
	preview := d.preview(name)
	move, err := d.Catalog.Serve(d.t.Context(), stationtest.Manager, preview.Place.ID, preview.Seen)
	stationtest.Must(d.t, err)
	return move
}

func (d desk) undo(move catalog.Move) (exact bool) {
	d.t.Helper()
	undone, err := d.Catalog.UndoServe(d.t.Context(), stationtest.Manager, move.ID)
	stationtest.Must(d.t, err)
	return undone.Exact
}

func (d desk) undoExactly(move catalog.Move, files map[string]string) {
	d.t.Helper()
	exact := d.undo(move)
	for file, content := range files {
		if got := d.read(file); got != content || !exact {
			d.t.Errorf("%s is now %q (exact: %t)", file, got, exact)
		}
	}
}

func (d desk) storesNo(secret string) {
	d.t.Helper()
	stored, _ := filepath.Glob(filepath.Join(d.Data, "*"))
	for _, file := range stored {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(secret)) {
			d.t.Errorf("%s holds the secret in clear", file)
		}
	}
}

func (d desk) hasKeylessBridge(file string, p capability.Provider) {
	d.t.Helper()
	if written := d.read(file); strings.Contains(written, "ilp_") || !strings.Contains(written, "--project") {
		d.t.Errorf("the project's own file has its key, or not its name:\n%s", written)
	}
	if seen, err := d.Catalog.In(p, d.path("app")).Server(d.t.Context(), "interlock", "guide_read"); err != nil || !seen.Own {
		d.t.Errorf("a hook does not know the entry as the endpoint: %v", err)
	}
}

func TestAMoveIsUndoneExactlyAndLeaksNoSecret(t *testing.T) {
	const entry = `{"docs": {"command": "docs", "args": ["--token", "hunter2hunter2"]}}`
	const claudeProject = `{"projects": {"~/app": {}}}`
	for name, c := range map[string]struct {
		files    map[string]string
		endpoint string // the file that gets its entry
		scoped   bool
	}{
		"claude user":    {map[string]string{".claude.json": `{"mcpServers": ` + entry + "}\n"}, ".claude.json", false},
		"claude local":   {map[string]string{".claude.json": `{"projects": {"~/app": {"mcpServers": ` + entry + "}}}", "app/README": ""}, ".claude.json", true},
		"claude project": {map[string]string{".claude.json": claudeProject, "app/.mcp.json": `{"mcpServers": ` + entry + "}"}, ".claude.json", true},
		"codex":          {map[string]string{".codex/config.toml": "# mine\r\n[mcp_servers.docs]\r\ncommand = 'docs'\r\n[mcp_servers.docs.env]\r\nTOKEN = 'hunter2hunter2'"}, ".codex/config.toml", false},
		"gemini project": {map[string]string{".claude.json": claudeProject, "app/.gemini/settings.json": "// mine\n{\"mcpServers\": " + entry + "}"}, "app/.gemini/settings.json", true},
		"codex project":  {map[string]string{".claude.json": claudeProject, "app/.codex/config.toml": "[mcp_servers.docs]\ncommand = 'docs'\n", ".codex/config.toml": "[projects.'~/app']\ntrust_level = 'trusted'\n"}, "app/.codex/config.toml", true},
		"cursor project": {map[string]string{".claude.json": claudeProject, "app/.cursor/mcp.json": `{"mcpServers": ` + entry + "}"}, "app/.cursor/mcp.json", true},
		"vs code":        {map[string]string{".claude.json": claudeProject, "app/.vscode/mcp.json": `{"servers": ` + entry + ",}"}, "app/.vscode/mcp.json", true},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, c.files)
			preview := d.preview("docs")
			url := d.Settings.View().Access.URL()
			if c.scoped {
				url = d.Settings.View().ProjectURL(preview.Place.Project)
			}
			for _, edit := range preview.Edits {
				if strings.Contains(edit.Diff, "hunter2") || c.scoped && strings.Contains(edit.Diff, url) {
					t.Errorf("the preview shows a secret:\n%s", edit.Diff)
				}
			}
			move := d.serve("docs")
			places := d.places("docs")
			if len(places) != 1 || !places[0].Connected() || places[0].Digest != preview.Digest || (places[0].Project != "") != c.scoped {
				t.Errorf("it is now at %+v", places)
			}
			if strings.HasPrefix(c.endpoint, "app/") {
				url = d.Installer().StableProgram()
				d.hasKeylessBridge(c.endpoint, preview.Place.Provider)
			}
			if !strings.Contains(d.read(c.endpoint), url) || len(d.Catalog.Connected().Servers) > 0 {
				t.Errorf("the endpoint's entry is missing, or the move approved the server:\n%s", d.read(c.endpoint))
			}
			d.storesNo("hunter2")
			d.undoExactly(move, c.files)
			if places := d.places("docs"); len(places) != 1 || places[0].Connected() {
				t.Errorf("it is now at %+v", places)
			}
		})
	}
}

func TestMovesShareTheEndpointsEntryAndKeepLaterEdits(t *testing.T) {
	for file, content := range map[string]string{
		".cursor/mcp.json":   `{"mcpServers": {"a": {"command": "a", "env": {"K": "v"}}, "b": {"command": "b"}}}`,
		".codex/config.toml": "[mcp_servers.a]\ncommand = 'a'\nenv.K = 'v'\n[mcp_servers.b]\ncommand = 'b'\n",
	} {
		d := newDesk(t, map[string]string{file: content})
		a, b := d.serve("a"), d.serve("b")
		d.undo(b)
		if d.undo(a); d.read(file) != content {
			t.Errorf("undone in reverse, it is %q", d.read(file))
		}

		a, b = d.serve("a"), d.serve("b")
		if d.undo(a) || !strings.Contains(d.read(file), "interlock") {
			t.Errorf("b has lost the endpoint: %q", d.read(file))
		}
		d.put(file, "\n\n\n"+d.read(file))
		if d.undo(b); strings.Contains(d.read(file), "interlock") || !strings.HasPrefix(d.read(file), "\n\n\n") {
			t.Errorf("undone in order, it is %q", d.read(file))
		}
		if rows := d.rows(""); len(rows) != 2 || rows[0].Ref != a.Ref || rows[1].Ref != b.Ref || rows[0].Connected || rows[1].Connected {
			t.Errorf("got %+v", rows)
		}
	}
}

func TestAMoveKeepsTheProvidersDeniesAndNamesEachSwitch(t *testing.T) {
	server := mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs"))
	d := newDesk(t, map[string]string{
		".claude.json":              `{"mcpServers": {"docs": {"type": "http", "url": "` + server.URL + `"}}, "projects": {"~/app": {}}}`,
		".claude/settings.json":     `{"permissions": {"deny": ["mcp__docs__die"]}}`,
		"app/.claude/settings.json": `{"permissions": {"deny": ["mcp__docs__h*"]}}`,
	})
	ref := d.places("docs")[0].Ref
	_, err := d.Catalog.InspectOn(t.Context(), stationtest.Reviewer, ref, "")
	stationtest.Must(t, err)
	tool := func(name string) catalog.ServedTool {
		tools := d.preview("docs").Tools
		return tools[slices.IndexFunc(tools, func(tool catalog.ServedTool) bool { return tool.Name == name })]
	}
	if got := tool("search").Restore; got != "Approve the server. Switch on Connected actions on the Agent page. Switch on agent access on the Agent page." {
		t.Errorf("got %q", got)
	}
	_, err = d.Catalog.Approve(t.Context(), stationtest.Reviewer, catalog.Approval{Ref: ref, ReadOnly: []string{"search"}})
	stationtest.Must(t, err)
	_, err = d.Settings.SetAccess(t.Context(), stationtest.Admin, true)
	stationtest.Must(t, err)
	if search, count, die := tool("search"), tool("count"), tool("die"); search.Lost != "" || count.Area != capability.AreaConnectedActions || die.Lost == "" {
		t.Errorf("got %+v, %+v and %+v", search, count, die)
	}
	d.serve("docs")
	offered := slices.Collect(maps.Keys(d.Catalog.Connected().Servers[0].Tools))
	if !slices.Contains(offered, "search") || slices.Contains(offered, "die") || slices.Contains(offered, "hang") {
		t.Errorf("the endpoint offers %v", offered)
	}
}

func TestMovesThatAreRefused(t *testing.T) {
	const gemini = `{"mcpServers": {"docs": {"command": "docs"}}}`
	d := newDesk(t, map[string]string{
		".claude.json":                                 `{"mcpServers": {"partly": {"command": "x"}}, "projects": {"~": {"disabledMcpServers": ["partly"]}}}`,
		".codex/config.toml":                           "mcp_servers.off = {command = 'x', enabled = false}\n",
		".gemini/settings.json":                        gemini,
		".gemini/extensions/kit/gemini-extension.json": `{"mcpServers": {"inner": {"command": "x"}}}`,
		".cursor/mcp.json":                             `{"mcpServers": {"beside": {"command": "x"}, "interlock": {"command": "impostor"}}}`,
	})
	for name, want := range map[string]string{"partly": "switch it on there", "off": "switch it on", "inner": "plugin", "beside": "another server called"} {
		if _, err := d.Catalog.PreviewServe(t.Context(), stationtest.Admin, d.places(name)[0].ID); !fault.Is(err, fault.Conflict) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	preview := d.preview("docs")
	if _, err := d.Catalog.Serve(t.Context(), stationtest.Reviewer, preview.Place.ID, preview.Seen); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a reviewer got %v", err)
	}
	d.put(".gemini/settings.json", gemini+"\n")
	if _, err := d.Catalog.Serve(t.Context(), stationtest.Admin, preview.Place.ID, preview.Seen); !fault.Is(err, fault.Conflict) || d.read(".gemini/settings.json") != gemini+"\n" {
		t.Errorf("a changed file got %v", err)
	}

	move := d.serve("docs")
	d.put(".gemini/settings.json", `{"mcpServers": {"docs": {"command": "another"}}}`)
	if _, err := d.Catalog.UndoServe(t.Context(), stationtest.Admin, move.ID); err == nil || !strings.Contains(err.Error(), "added again") {
		t.Errorf("a taken name got %v", err)
	}
	if moves, err := d.Catalog.Moves(t.Context(), stationtest.Reviewer, "docs"); err != nil || len(moves) != 1 {
		t.Errorf("the backup is gone: %v", err)
	}
}

func TestClaudeDesktopGetsTheBridge(t *testing.T) {
	d := newDesk(t, nil)
	file, err := filepath.Rel(d.Machine.Home, d.Machine.ServersFile(capability.ClaudeDesktop))
	stationtest.Must(t, err)
	d.put(file, `{"mcpServers": {"docs": {"command": "docs"}}}`)
	d.serve("docs")
	if rows := d.rows(""); len(rows) != 1 || !strings.Contains(d.read(file), `"stdio","--data"`) {
		t.Errorf("the catalog has %+v of %s", rows, d.read(file))
	}
}

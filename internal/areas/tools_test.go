package areas_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

// visitor is the official client on a real endpoint.
type visitor struct {
	*station.Station
	t       *testing.T
	session *mcp.ClientSession
}

// visit opens a new station's endpoint, with the given areas besides the usual ones.
func visit(t *testing.T, also ...capability.AreaID) visitor {
	v := visitor{Station: New(t), t: t}
	t.Cleanup(Endpoint(v.Station).Close)
	access, err := v.Settings.OpenAt(t.Context(), Admin, FreePort(t))
	Must(t, err)
	v.turn(true, also...)
	v.session = mcptest.Connect(t, access.URL(), wire.Legacy, nil)
	return v
}

// inProject returns a client on the URL of a new project.
func (v visitor) inProject(name string) visitor {
	project, err := v.Settings.AddProject(v.t.Context(), Admin, name, v.t.TempDir())
	Must(v.t, err)
	v.session = mcptest.Connect(v.t, v.Settings.View().ProjectURL(project.ID), wire.Modern, nil)
	return v
}

func (v visitor) turn(on bool, areas ...capability.AreaID) {
	_, err := v.Settings.SetAreas(v.t.Context(), Admin, on, areas...)
	Must(v.t, err)
}

func (v visitor) listed() (names []string) {
	for tool, err := range v.session.Tools(v.t.Context(), nil) {
		Must(v.t, err)
		names = append(names, tool.Name)
	}
	return names
}

// hears calls a tool and checks its text, which begins with "error: " if it failed.
// A want that begins with "!" must be absent.
func (v visitor) hears(tool, arguments string, wants ...string) {
	v.t.Helper()
	result, err := v.session.CallTool(v.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)})
	Must(v.t, err)
	text := mcptest.Text(result)
	if result.IsError {
		text = "error: " + text
	}
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			v.t.Errorf("%s(%s): want %q in\n%s", tool, arguments, want, text)
		}
	}
}

func (v visitor) writeSkill(name, body string) {
	folder := filepath.Join(v.Machine.Home, ".claude", "skills", name)
	Must(v.t, os.MkdirAll(folder, 0o700))
	Must(v.t, os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte("---\nname: "+name+"\ndescription: About "+body+"\n---\n"+body), 0o600))
	Must(v.t, v.Catalog.Refresh(v.t.Context(), Admin))
}

func (v visitor) approve(kind capability.Kind, name string) {
	_, err := v.Catalog.Approve(v.t.Context(), Reviewer, catalog.Approval{Ref: catalog.Ref{Kind: kind, Name: name}})
	Must(v.t, err)
}

func TestListIsTheOpenAreasToolsAndTheGuide(t *testing.T) {
	v, guide := visit(t), []string{"guide_search", "guide_read"}
	v.turn(false, v.Settings.View().Access.Areas...)
	for _, area := range capability.Areas {
		want := slices.Clone(guide)
		for _, tool := range v.Areas.BuiltIn() {
			if tool.Area == area.ID {
				want = append(want, tool.Name)
			}
		}
		if connected := area.ID == capability.AreaConnectedReads || area.ID == capability.AreaConnectedActions; !connected && len(want) == len(guide) {
			t.Errorf("%s has no tool", area.ID)
		}
		v.turn(true, area.ID)
		if got := v.listed(); !slices.Equal(got, want) || len(want) > len(guide)+3 {
			t.Errorf("with %s open, the list is %q; want %q, three of the area's at most", area.ID, got, want)
		}
		v.turn(false, area.ID)
	}
	if got := v.listed(); !slices.Equal(got, guide) {
		t.Errorf("with all closed, the list is %q", got)
	}
	v.hears("guide_search", `{"query":"tunnel authentication"}`, `"page":"cloud-clients"`)
	v.hears("guide_read", `{"page":"agent"}`, "# The Agent page")
	v.hears("guide_read", `{"page":"../go.mod"}`, "error: The guide has no such page")
}

func TestClosedToolIsAsUnknownAsAnyNameAndLeavesAnEvent(t *testing.T) {
	v := visit(t)
	refusal := func(name string) string {
		_, err := v.session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
		if err == nil {
			t.Fatalf("%s answered", name)
		}
		return strings.ReplaceAll(err.Error(), name, "NAME")
	}
	if closed, never := refusal("process_list"), refusal("no_such_tool"); closed != never {
		t.Errorf("a closed tool gives %q, and a missing one %q", closed, never)
	}
	page, err := v.Journal.Query(t.Context(), journal.Filter{Name: "process_list"})
	if err != nil || len(page.Entries) != 1 {
		t.Errorf("events %+v, %v", page.Entries, err)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	v := visit(t)
	v.hears("catalog_card", `{"kind":"mcp"}`, `error: The argument "name" is needed.`)
	v.hears("catalog_card", `{"kind":"app","name":"x"}`, `error: The argument "kind" must be one of: mcp, skill.`)
	v.hears("catalog_card", `{"kind":"mcp","name":7}`, `error: The argument "name" has the wrong type.`)
	v.hears("catalog_search", `{"Text":"x"}`, `error: This tool has no argument "Text".`)
	v.hears("catalog_search", `{"offset":-5}`, "!could not complete")
}

func TestUnapprovedSkillShowsOnlyNameAndState(t *testing.T) {
	v := visit(t)
	v.writeSkill("greet", "FIRST")
	v.hears("catalog_search", `{}`, `"name":"greet","state":"new"`, "!FIRST")
	v.hears("catalog_search", `{"text":"first"}`, `"total":0`)
	v.hears("catalog_card", `{"kind":"skill","name":"greet"}`, `"state":"new"`, "!FIRST")
	v.hears("station_diagnose", `{"kind":"skill","name":"greet"}`, `"checks"`, "!FIRST")
	v.hears("skills_list", `{}`, `"total":0`)
	v.hears("skills_read", `{"name":"greet"}`, "error: ", "!FIRST")

	v.approve(capability.Skill, "greet")
	v.hears("skills_list", `{}`, "About FIRST")
	v.hears("skills_read", `{"name":"greet"}`, "---\nFIRST")
	v.hears("skills_read", `{"name":"greet","path":"../../settings.json"}`, "error: ")

	v.writeSkill("greet", "SECOND")
	v.hears("catalog_search", `{}`, `"state":"changed"`, "!SECOND")
	v.hears("skills_read", `{"name":"greet"}`, "!SECOND")
}

func TestReviewersNoteReachesTheRequester(t *testing.T) {
	v := visit(t)
	app, other := v.inProject("app"), v.inProject("other")
	v.writeSkill("greet", "hello")
	app.hears("request_review", `{"kind":"skill","name":"greet","reason":"To say hello."}`, `"state":"requested"`)
	Must(t, v.Catalog.Reject(t.Context(), Reviewer, catalog.Ref{Kind: capability.Skill, Name: "greet"}, "Too chatty."))
	app.hears("request_list", `{}`, `"state":"rejected","note":"Too chatty."`)
	other.hears("request_list", `{}`, "!greet")
}

func TestRegisteredServerWaitsUnstarted(t *testing.T) {
	v := visit(t, capability.AreaServers, capability.AreaProcesses, capability.AreaConnectedActions)
	before := v.listed()
	v.hears("server_register", `{"name":"new","reason":"To search.","command":"no-such-program","env":["API_KEY=hunter2"]}`, "Registered.")
	v.hears("server_register", `{"name":"bad","reason":"x","command":"x","env":["no equals sign"]}`, "error: ")
	v.hears("catalog_search", `{}`, `"name":"new","state":"requested"`, `"total":1`, "!hunter2")
	v.hears("process_control", `{"server":"new","action":"start"}`, "error: ")
	if after := v.listed(); !slices.Equal(before, after) {
		t.Errorf("the list became %q", after)
	}
}

func TestProcessesAndDecisionsOfAnApprovedServer(t *testing.T) {
	v := visit(t, capability.AreaProcesses, capability.AreaConnectedActions)
	_, err := v.Catalog.AddServer(t.Context(), Manager, catalog.NewServer{Name: "docs", Server: mcptest.Stdio(t, wire.Legacy, "docs")})
	Must(t, err)
	v.approve(capability.MCP, "docs")
	v.hears("process_control", `{"server":"docs","action":"start"}`, `"state":"running"`)
	v.hears("process_control", `{"server":"docs","action":"stop"}`, `"state":"stopped"`)
	v.hears("process_list", `{}`, `"name":"docs"`, `"state":"stopped"`)

	v.hears("catalog_decide", `{"action":"tool","target":"docs__search"}`, `"decision":"allow"`, `"rule":"docs @`)
	v.hears("catalog_decide", `{"action":"shell","target":"ls && git push"}`, `"decision":"ask","category":"deploy"`)
	v.hears("catalog_decide", `{"action":"fetch","target":"https://example.com"}`, `"decision":"ask","category":"network"`)
	v.hears("catalog_decide", `{"action":"write","target":`+string(wire.Quote(filepath.Join(v.Data, "x")))+`}`, `"decision":"deny"`, "self-protection")

	app, other := v.inProject("app"), v.inProject("other")
	app.hears("docs__search", `{"text":"ports"}`, "ports")
	app.hears("station_status", `{}`, `"project":"app"`, v.Store.Host, `"provider":"claude"`)
	app.hears("activity_events", `{"text":"docs__"}`, `"name":"docs__search"`, "ports", `"outcome":"success"`)
	other.hears("activity_events", `{}`, `"events"`, "!ports")
	other.hears("activity_usage", `{}`, "[]")
	v.hears("activity_events", `{}`, "error: Events are shown only on a project's endpoint URL")
	v.hears("activity_usage", `{}`, `"name":"docs"`, `"calls":1`, "!ports")
}

func TestAnotherProjectsToolHasNoForecast(t *testing.T) {
	outside := visit(t, capability.AreaConnectedActions)
	inside := outside.inProject("app")
	_, err := inside.Catalog.AddServer(t.Context(), Admin, catalog.NewServer{Name: "docs", Server: mcptest.Stdio(t, wire.Legacy, "docs"), Project: "app"})
	Must(t, err)
	inside.approve(capability.MCP, "docs")
	inside.hears("catalog_decide", `{"action":"tool","target":"docs__search"}`, `"decision":"allow"`)
	outside.hears("catalog_decide", `{"action":"tool","target":"docs__search"}`, "error: ", "no such tool")
}

func TestResultsAndArgumentsSuitGeminiCLI(t *testing.T) {
	v := visit(t)
	v.hears("guide_search", `{"query":"password","wait_for_previous":true}`, `{"result":[{`)
	v.hears("guide_read", `{"page":"users"}`, "# Users and sign-in\n")
}

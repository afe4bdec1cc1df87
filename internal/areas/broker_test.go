package areas_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/broker"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
)

func TestOperationsAreToolsOfTheBrokerArea(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/issues/404" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, r.URL.Path, " for ", r.Header.Get("Authorization"))
	}))
	defer service.Close()
	v := visit(t)
	app := v.inProject("app")
	Must(t, v.Environment.Set(t.Context(), Admin, environment.Setting{Ref: environment.Ref{Name: "TOKEN"}, Kind: environment.UseOnly, Value: "a-planted-value"}))
	namesake := mcptest.Quirky(t, mcptest.Quirks{Tools: []string{mcptest.Definition("broker_issue")}})
	_, err := v.Catalog.AddServer(t.Context(), Admin, catalog.NewServer{Name: "bare", Server: namesake, NoPrefix: true})
	Must(t, err)
	v.approve(capability.MCP, "bare")
	v.turn(true, capability.AreaConnectedActions)
	v.hears("broker_issue", `{}`, "!error")
	for name, project := range map[string]string{"issue": "", "own": "app"} {
		_, err := v.Broker.SaveOperation(t.Context(), Admin, broker.Draft{
			Name: name, Project: project, Method: "GET", URL: service.URL + "/issues/{n}", Parameters: "n: integer", Secret: "TOKEN", Decision: policy.Allow,
		})
		Must(t, err)
	}
	absent := func(v visitor, name string) {
		t.Helper()
		if _, err := v.session.CallTool(t.Context(), &mcp.CallToolParams{Name: name}); err == nil || slices.Contains(v.listed(), name) {
			t.Errorf("%s is there", name)
		}
	}
	absent(v, "broker_issue")
	v.hears("bare__broker_issue", `{}`, "!error")

	v.turn(true, capability.AreaBroker)
	absent(v, "broker_own")
	if listed := app.listed(); !slices.Contains(listed, "broker_issue") || !slices.Contains(listed, "broker_own") {
		t.Errorf("the project has %q", listed)
	}
	v.hears("broker_operations", `{}`, `"tool":"broker_issue"`, "!broker_own", "!TOKEN")
	v.hears("broker_issue", `{"n":7}`, "HTTP 200 OK\n\n/issues/7 for Bearer [withheld-secret]", "!error")
	app.hears("broker_own", `{"n":404}`, "error: HTTP 404")
	v.hears("broker_issue", `{"n":"7"}`, `error: The argument "n" must be of the type integer.`)
	app.hears("catalog_decide", `{"action":"tool","target":"broker_own"}`, `"decision":"allow"`)
	v.hears("catalog_decide", `{"action":"tool","target":"broker_own"}`, `!"decision":"allow"`)
	if trial, err := v.Governance.Try(t.Context(), Admin, "", policy.MCP, "broker_issue"); err != nil || trial.Verdict.Decision != policy.Allow {
		t.Errorf("the editor's trial gives %+v, %v", trial, err)
	}

	deny := policy.Grant{Category: policy.MCP, Rule: policy.Rule{Name: "broker_*", Decision: policy.Deny}}
	_, err = v.Settings.EditPolicy(t.Context(), Admin, "app", settings.Granting([]policy.Grant{deny}))
	Must(t, err)
	app.hears("broker_issue", `{"n":7}`, "error: broker_issue is denied")
	if slices.Contains(app.listed(), "broker_issue") {
		t.Error("a denied operation is listed")
	}
}

package environment_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/gate"
	"interlock/internal/mcptest"
	"interlock/internal/policy"
	"interlock/internal/settings"
	. "interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

func TestAServerGetsOnlyWhatNamesItsDigest(t *testing.T) {
	w := newWorld(t)
	client := w.client()
	docs := w.add("docs", w.local("docs", "AUTH", "Bearer ${TOKEN}", "OWN", "written"))
	Must(t, w.approve(w.add("other", w.local("other"))))
	refused(t, w.approve(docs), "needs TOKEN")
	w.set("", "TOKEN", environment.Secret, planted, server("docs"))
	w.set("", "REGION", environment.Variable, "north", server("docs"))
	w.set("", "OWN", environment.Variable, "given", server("docs"))
	Must(t, w.approve(docs))
	has(t, client.Call("docs__env", ""), "AUTH=Bearer [withheld-secret]", "REGION=north", "OWN=written", "!TOKEN=", "!"+planted)
	has(t, client.Call("other__env", ""), "PATH=", "!REGION", "!secret]")

	has(t, client.Call("other__count", "")+client.Call("docs__count", ""), "11")
	w.set("", "REGION", "", "south")
	has(t, client.Call("docs__env", ""), "REGION=south")
	has(t, client.Call("other__count", "")+client.Call("docs__count", ""), "21") // only docs was restarted

	Must(t, w.approve(w.add("docs", w.local("changed"))))
	has(t, client.Call("docs__env", ""), "PATH=", "!REGION")
	stale := w.list()[1].Recipients[0]
	if stale.Changed == "" {
		t.Errorf("the grant reads %+v", stale)
	}
	refused(t, w.Environment.Grant(t.Context(), Admin, environment.Ref{Name: "REGION"}, stale.Grant), "has changed since it was shown")
	Must(t, w.Environment.Grant(t.Context(), Admin, environment.Ref{Name: "REGION"}, server("docs")))
	has(t, client.Call("docs__env", ""), "REGION=south", "!OWN")

	w.project("shop")
	refused(t, w.try("shop", "SHOP", environment.Variable, "x", server("docs")), "belongs to shop")
}

func TestAMaskIsNeverWrittenBack(t *testing.T) {
	w := newWorld(t)
	client := w.client()
	Must(t, w.approve(w.add("docs", w.local("docs"))))
	w.set("", "TOKEN", environment.Secret, planted, server("docs"))
	has(t, client.Call("docs__count", "TOKEN="+capability.Withheld), "It holds [withheld-secret], which", "would destroy the value")
	has(t, "call "+client.Call("docs__count", "cache[secret]"), "call 1")
	for _, subject := range []policy.Action{{Category: policy.FileWrites, Paths: []string{"/app/.env"}}, {Category: policy.Shell, Line: "tee"}} {
		_, err := w.Gate.Begin(t.Context(), gate.Action{Subject: subject, Arguments: []byte("TOKEN=" + capability.Withheld), Decide: gate.AllowedByArea})
		refused(t, err, "would destroy the value")
	}
}

func TestAnOrdinaryWordAsASecretLeavesTheToolsUsable(t *testing.T) {
	w := newWorld(t)
	client := w.client()
	Must(t, w.approve(w.add("docs", w.local("docs"))))
	for i, word := range []string{"search", "object", "properties"} {
		w.set("", fmt.Sprint("WORD", i), environment.Secret, word)
	}
	for _, definition := range client.Request(wire.ListTools, `{}`).Result.Array("tools") {
		if tool, _ := wire.ParseObject(definition); tool.Text("name") == "docs__search" {
			has(t, string(definition), "The tool [withheld-secret].", `"type":"object"`, `"properties":`)
			return
		}
	}
	t.Error("the tool is not listed by its name")
}

func TestNoValueChoosesWhatAServerRuns(t *testing.T) {
	w := newWorld(t)
	script := filepath.Join(t.TempDir(), "server.sh")
	Must(t, os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700))
	for name, config := range map[string]capability.Server{
		"command":  {Command: "${CHOICE}"},
		"script":   {Command: "sh", Args: []string{"${CHOICE}"}},
		"folder":   {Command: "sh", Dir: "${CHOICE}"},
		"variable": w.local("x", "NODE_OPTIONS", "--require ${CHOICE}"),
		"bare":     w.local("x", "BASH_ENV", "$CHOICE"),
	} {
		ref := w.add(name, config)
		w.set("", "CHOICE", environment.Variable, script, server(name))
		refused(t, w.approve(ref), "would choose what "+name+" runs")
	}
}

// guardedRemote is a real MCP server that notes the credential of its latest request.
func guardedRemote(t *testing.T) (capability.Server, func() string) {
	var last atomic.Pointer[string]
	handler := mcptest.Handler(wire.Modern, "remote")
	config := mcptest.Remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			last.Store(new(r.Header.Get("Authorization")))
		}
		handler.ServeHTTP(w, r)
	}))
	config.Headers = map[string]string{"Authorization": "Bearer " + planted}
	return config, func() string { return *last.Load() }
}

func (w world) wantState(ref catalog.Ref, want catalog.State) {
	w.t.Helper()
	card, err := w.Catalog.Card(w.t.Context(), Admin, ref)
	if err != nil || card.State != want {
		w.t.Errorf("%s is %s (%s), %v; want %s", ref.Name, card.State, card.Changed, err, want)
	}
}

func TestMovingASecretKeepsTheApprovalAndItsRules(t *testing.T) {
	w := newWorld(t)
	client, shop := w.client(), w.project("shop")
	config, sent := guardedRemote(t)
	before := w.add("docs", config)
	Must(t, w.approve(before))
	w.set("", "REGION", environment.Variable, "north", server("docs"))
	_, err := w.Settings.Commit(t.Context(), Admin, settings.Change{Edit: func(c *settings.Config) (string, error) {
		c.Policy = c.Policy.With(policy.MCP, policy.Rule{Digest: before.Digest, Tool: "die", Decision: policy.Deny})
		c.Projects[0].Policy = c.Projects[0].Policy.With(policy.MCP, policy.Rule{Digest: before.Digest, Decision: policy.Ask})
		return "rules", nil
	}})
	Must(t, err)

	_, err = w.Catalog.MoveSecrets(t.Context(), Reviewer, "docs")
	refused(t, err, "may not")
	moved, err := w.Catalog.MoveSecrets(t.Context(), Admin, "docs")
	Must(t, err)
	has(t, moved.Summary(), "gets DOCS_AUTHORIZATION from Environment, and is still approved")
	has(t, client.Call("docs__count", "")+sent(), "1Bearer "+planted)
	has(t, client.Call("docs__die", ""), "denied")
	if got := w.Settings.View().Stack(shop).Decide(policy.Action{Category: policy.MCP, Name: "docs", Digest: moved.Digest}); got.Decision != policy.Ask {
		t.Errorf("in the project it is %+v", got)
	}
	for _, e := range w.list() {
		if len(e.Recipients) != 1 || e.Recipients[0].Digest != moved.Digest {
			t.Errorf("%s goes to %+v", e.Name, e.Recipients)
		}
	}

	w.set("", "DOCS_AUTHORIZATION", "", "the next token")
	has(t, client.Call("docs__count", "")+sent(), "2Bearer the next token")
	_, err = w.Catalog.MoveSecrets(t.Context(), Admin, "docs")
	refused(t, err, "has no secret")
	w.wantState(moved.Ref, catalog.StateApproved)
	w.wantStoredNowhere()
}

func TestMovingASecretApprovesNothingNew(t *testing.T) {
	w := newWorld(t)
	Must(t, w.approve(w.add("docs", w.local("docs", "API_TOKEN", planted))))
	changed := w.add("docs", w.local("docs", "API_TOKEN", "somebody else's"))
	w.wantState(changed, catalog.StateChanged)
	w.set("", "API_TOKEN", environment.Secret, "the name is taken")
	moved, err := w.Catalog.MoveSecrets(t.Context(), Admin, "docs")
	Must(t, err)
	has(t, moved.Summary(), "API_TOKEN_2", "not approved")
	w.restart().wantState(moved.Ref, catalog.StateChanged)
}

func TestAMoveThatWouldChangeTheStartIsRefused(t *testing.T) {
	w := newWorld(t)
	w.add("docs", w.local("docs", "API_TOKEN", "${FROM_SHELL:-"+planted+"}"))
	_, err := w.Catalog.MoveSecrets(t.Context(), Admin, "docs")
	refused(t, err, "where a placeholder cannot")
	has(t, fmt.Sprint(w.list()), "[]")
}

func TestTheToolsNameButNeverTell(t *testing.T) {
	w := newWorld(t)
	client := w.client()
	w.set("", "TOKEN", environment.Secret, planted, tasks("", "", ""))
	w.set("", "REGION", environment.Variable, "north")
	call := func(tool, arguments string) string {
		return mcptest.Said(client.Request(wire.CallTool, `{"name":"environment_`+tool+`","arguments":`+arguments+`}`))
	}
	has(t, call("propose", `{"name":"PORT","value":"80","reason":"tests"}`), "waits for an admin")
	has(t, call("propose", `{"name":"TOKEN","value":"1","reason":"mine"}`), "failed: TOKEN is a secret")
	has(t, call("request_secret", `{"name":"DEPLOY_KEY","reason":"deploys"}`), "waits for an admin")
	has(t, call("list", `{}`), `{"name":"TOKEN","kind":"secret","in_tasks":true}`, `{"name":"PORT","kind":"variable","request":"waiting"}`, "REGION", "!north", "!"+planted)
}

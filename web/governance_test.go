package web

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

// editing is an admin at the Governance page.
type editing struct {
	*station.Station
	t      *testing.T
	server http.Handler
	admin  visitor
	actor  account.Actor
}

func newEditing(t *testing.T) *editing {
	s := stationtest.New(t)
	firstUser := account.Actor{ID: 1, Name: string(account.Admin), Role: account.Admin}
	return &editing{s, t, Handler(s), signedIn(t, s, account.Admin), firstUser}
}

// draft posts a form of the editor, and checks whether it was taken.
func (e *editing) draft(taken bool, action string, fields ...string) {
	e.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	response := e.admin.send(e.server, newRequest(post, "/governance/"+action, form.Encode()))
	if response.Code >= http.StatusInternalServerError || taken != (response.Code < http.StatusBadRequest) {
		e.t.Errorf("%s %v: status %d", action, fields, response.Code)
	}
}

func (e *editing) shows(target, want string) {
	e.t.Helper()
	if response := e.admin.send(e.server, newRequest(get, "/governance"+target, "")); response.Code != http.StatusOK || !strings.Contains(response.Body.String(), want) {
		e.t.Errorf("%s has status %d, or does not show %s", target, response.Code, want)
	}
}

func (e *editing) version() string {
	editor, err := e.Governance.Open(e.t.Context(), e.actor, "")
	must(e.t, err)
	return editor.Version
}

func (e *editing) decides(line string, want policy.Decision) {
	e.t.Helper()
	if got := e.Settings.View().Stack("").Decide(policy.Action{Category: policy.Shell, Line: line}); got.Decision != want {
		e.t.Errorf("%s: %s", line, got.Reason)
	}
}

func TestARuleGoesFromDraftToRevisionAndBack(t *testing.T) {
	e := newEditing(t)
	e.draft(true, "draft/rule", "category", "shell", "name", "make '<b>'", "decision", "deny")
	e.shows("/shell", "&lt;b&gt;")
	e.shows("/try?category=shell&text="+url.QueryEscape("make '<b>'"), "is denied")
	e.decides("make '<b>'", policy.Allow)

	stale := e.version()
	e.draft(true, "draft/mode", "category", "deploy", "mode", "deny")
	e.draft(false, "draft/save", "version", stale)
	e.shows("/review", "&lt;b&gt;")
	e.draft(true, "draft/save", "version", e.version(), "note", "No more making")
	e.decides("make '<b>'", policy.Deny)
	e.decides("git push", policy.Deny)
	e.shows("/history", "No more making")
	e.shows("/export", "deploy: deny")

	revision := "history/" + strconv.FormatInt(e.Settings.View().Revision, 10)
	e.shows("/"+revision, "&lt;b&gt;")
	e.draft(true, revision+"/revert")
	e.draft(true, "draft/save", "version", e.version())
	e.decides("git push", policy.Ask)
}

func TestTheEditorRefusesBadFormsAndKeepsTheDraft(t *testing.T) {
	e := newEditing(t)
	e.draft(true, "draft/test", "command", "ls", "expect", "deny")
	kept := e.version()
	e.draft(false, "draft/save", "version", kept)
	e.draft(false, "draft/rule", "category", "nothing", "name", "ls", "decision", "deny")
	e.draft(false, "draft/rule", "category", "shell", "name", "ls | wc", "decision", "deny")
	e.draft(false, "draft/rule", "category", "shell", "name", "ls", "decision", "")
	e.draft(false, "draft/rule", "category", "shell", "name", "make --token=abcdefghijklmnop123", "decision", "allow")
	e.draft(false, "draft/mode", "category", "shell", "mode", "sometimes")
	e.draft(false, "draft/mode", "category", "nothing", "mode", "custom")
	e.draft(false, "draft/default", "category", "shell", "default", "ask", "project", "missing")
	e.draft(false, "draft/settle", "version", kept, "conflict", "0")
	e.draft(false, "draft/import")
	e.draft(false, "history/999/revert")
	e.draft(false, "proposals/1", "answer", "accept")
	if e.version() != kept {
		t.Error("a refused form changed the draft")
	}
}

func TestADraftGoesWithItsUser(t *testing.T) {
	e := newEditing(t)
	e.draft(true, "draft/mode", "category", "shell", "mode", "deny")
	must(t, e.Accounts.AddUser(t.Context(), account.System, account.NewUser{Name: "second", Role: account.Admin, Password: password}))
	must(t, e.Accounts.RemoveUser(t.Context(), account.System, e.actor.Name))
	if left, err := e.Store.Read.DraftedProjects(t.Context(), e.actor.ID); err != nil || len(left) > 0 {
		t.Errorf("drafts at %q, error %v", left, err)
	}
}

func TestInheritNamesTheProjectsAround(t *testing.T) {
	e := newEditing(t)
	inner := filepath.Join(e.Machine.Home, "shop", "api")
	stationtest.Must(t, os.MkdirAll(inner, 0o700))
	view, err := e.Settings.AdoptFolders(t.Context(), []string{filepath.Dir(inner), inner})
	stationtest.Must(t, err)
	deny := policy.Grant{Category: policy.Shell, Rule: policy.Rule{Name: "rm", Decision: policy.Deny}}
	_, err = e.Settings.EditPolicy(t.Context(), e.actor, "shop", settings.Granting([]policy.Grant{deny}))
	stationtest.Must(t, err)
	e.shows("?project="+view.ProjectAt(inner).ID, "also any Deny or Ask of shop")
}

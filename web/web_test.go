package web

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
	"interlock/static"
)

func TestListensOnLoopbackOnly(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "example.test:0", "127.0.0.1", "7480"} {
		if _, err := Listen(address); !fault.Is(err, fault.Invalid) {
			t.Errorf("Listen(%q): %v", address, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	s := stationtest.New(t)
	server, admin := Handler(s), signedIn(t, s, account.Admin)
	rebound := newRequest(get, "/healthz", "")
	rebound.Host = "example.test:7480"
	streamed := newRequest(post, "/users", strings.Repeat("a", maxBody+1))
	streamed.ContentLength = -1
	const open = "/agent/access?on=true"

	for name, test := range map[string]struct {
		request *http.Request
		status  int
		says    string
	}{
		"a foreign Host":         {rebound, 403, "answers only at"},
		"another site":           {newRequest(post, open, "", "Sec-Fetch-Site", "cross-site"), 403, "another site"},
		"another local port":     {newRequest(post, open, "", "Sec-Fetch-Site", "same-site"), 403, "another site"},
		"its Origin alone":       {newRequest(post, open, "", "Origin", "http://127.0.0.1:3000"), 403, "another site"},
		"a null Origin":          {newRequest(post, open, "", "Origin", "null"), 403, "another site"},
		"a large sign-in":        {newRequest(post, "/login", strings.Repeat("a", maxPublicBody+1)), 413, "limit of 16 KiB"},
		"a large streamed form":  {streamed, 413, "limit of 8192 KiB"},
		"a broken form":          {newRequest(post, "/users", "name=%zz"), 400, "cannot be read"},
		"a bad field in the API": {newRequest(post, "/api/users/add", `{"name":"a b"}`), 400, `"field":"name"`},
		"an area while closed":   {newRequest(post, "/agent/areas/shell?on=true", ""), 409, settings.AccessDisabled},
		"the port while closed":  {newRequest(post, "/agent/port", "port=7000"), 409, settings.AccessDisabled},
		"a switch's third way":   {newRequest(post, "/agent/access?on=maybe", ""), 400, "true or false"},
		"an unknown event":       {newRequest(get, "/events/999999", ""), 404, "There is no event 999999."},
		"an older asset":         {newRequest(get, "/static/0/icon.svg", ""), 404, "nothing at this address"},
		"a path out of assets":   {newRequest(get, static.URL("../static.go"), ""), 404, "nothing at this address"},
	} {
		response := admin.send(server, test.request)
		if response.Code != test.status || !strings.Contains(response.Body.String(), test.says) {
			t.Errorf("%s: %d %.300s", name, response.Code, response.Body)
		}
		if response.Header().Get("Content-Security-Policy") != contentPolicy || response.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("%s: headers %v", name, response.Header())
		}
	}
	if view := s.Settings.View(); view.Revision != 0 {
		t.Errorf("a refusal changed the settings: %+v", view.Access)
	}
}

func TestSignInStaysOnThisServer(t *testing.T) {
	s := stationtest.New(t)
	signedIn(t, s, account.Admin)
	for next, want := range map[string]string{
		"/events?q=a": "/events?q=a", "//example.test": "/", `/\example.test`: "/", "/\t/example.test": "/", "https://example.test": "/",
	} {
		header := visitor{}.send(Handler(s), newRequest(post, "/login", loginForm("admin", next))).Header()
		if got := header.Get("HX-Redirect"); got != want {
			t.Errorf("next=%q leads to %q", next, got)
		}
		if cookie := header.Get("Set-Cookie"); !strings.HasSuffix(cookie, "; HttpOnly; SameSite=Lax") {
			t.Errorf("the cookie is %s", cookie)
		}
	}
}

func TestStreamCarriesTopicsAndEndsWithItsSession(t *testing.T) {
	s := stationtest.New(t)
	admin := signedIn(t, s, account.Admin)
	listener, err := Listen("localhost:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, s) }()
	defer func() { stop(); must(t, <-served) }()

	request, err := http.NewRequestWithContext(ctx, get, "http://"+listener.Addr().String()+"/live", nil)
	must(t, err)
	admin.identify(request)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()

	_, err = s.Settings.AddProject(ctx, account.System, "", t.TempDir())
	must(t, err)
	stream := bufio.NewReader(response.Body)
	for line := ""; line != "data: settings\n"; {
		line, err = stream.ReadString('\n')
		must(t, err)
	}
	must(t, s.Accounts.ResetPassword(ctx, account.System, "admin", password))
	if rest, err := io.ReadAll(stream); err != nil || strings.Contains(string(rest), "accounts") {
		t.Errorf("after its session ended, the stream gave %q, %v", rest, err)
	}
}

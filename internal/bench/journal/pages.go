package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/station"
	"interlock/views"
	"interlock/web"
)

const user, password, origin = "admin", "a password for the benchmark", "http://127.0.0.1:7480"

// timePages asks the real handler for whole pages, as a browser that is signed in does.
func timePages(ctx context.Context, s *station.Station, runs int, show func(string, []time.Duration)) error {
	server, session := web.Handler(s), httptest.NewRecorder()
	login := httptest.NewRequestWithContext(ctx, http.MethodPost, origin+"/login", strings.NewReader(url.Values{"name": {user}, "password": {password}}.Encode()))
	login.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	server.ServeHTTP(session, login)
	cookie, _, _ := strings.Cut(session.Header().Get("Set-Cookie"), ";")

	latest, err := s.Journal.Query(ctx, journal.Filter{Route: journal.RouteTask, Limit: 1})
	if err != nil {
		return err
	}
	last := latest.Entries[0]
	month := "/usage?period=" + string(journal.MonthOf(time.Now()).Plus(-1))
	for _, page := range []struct{ name, path string }{
		{"Usage: a month by capability", month},
		{"Usage: a month by Task", month + "&by=task"},
		{"Usage: a month of runs", month + "&of=runs&by=project"},
		{"Usage: a project's month", month + "&project=" + last.Project},
		{"Usage: a provider's month", month + "&provider=claude"},
		{"Usage: a command's month by project", month + "&kind=shell&name=ls&by=project"},
		{"Usage: a command's month by Task", month + "&kind=shell&name=ls&by=task"},
		{"Usage: a Task", "/usage?period=all&task=" + last.Task},
		{"Usage: all time by identity", "/usage?period=all&by=identity"},
		{"Usage: all time by Task", "/usage?period=all&by=task"},
		{"A card", views.CardURL(catalog.Ref{Kind: capability.Shell, Name: "git status"})},
		{"Events", "/events"},
		{"Events: halfway back", fmt.Sprint("/events?before=", last.ID/2)},
		{"Events: three filters", "/events?decision=deny&provider=codex&project=" + last.Project},
		{"Events: a rare capability", "/events?uses=server999"},
		{"Events: filters that exclude each other", "/events?decision=deny&outcome=success"},
		{"Events: a text", "/events?q=part123"},
		{"Events: a text that is nowhere", "/events?q=nowhere"},
	} {
		times := make([]time.Duration, runs)
		for i := range times {
			request, response := httptest.NewRequestWithContext(ctx, http.MethodGet, origin+page.path, nil), httptest.NewRecorder()
			request.Header.Set("Cookie", cookie)
			request.Header.Set("Interlock-Proof", session.Header().Get("Interlock-Proof"))
			began := time.Now()
			server.ServeHTTP(response, request)
			if times[i] = time.Since(began); response.Code != http.StatusOK || !strings.Contains(response.Body.String(), "<h1>") {
				return fmt.Errorf("%s answered %d", page.path, response.Code)
			}
		}
		show(page.name, times)
	}
	return nil
}

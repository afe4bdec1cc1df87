package web

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/views"
)

// stocked returns a station that has found so many servers and skills.
func stocked(t testing.TB, servers, skills int) *station.Station {
	t.Helper()
	s := stationtest.New(t)
	entries := make([]string, servers)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"server-%d": {"command": "npx", "args": ["-y", "server-%[1]d@1.0.0"]}`, i)
	}
	must(t, os.WriteFile(filepath.Join(s.Machine.Home, ".claude.json"), []byte(`{"mcpServers": {`+strings.Join(entries, ",")+`}}`), 0o600))
	for i := range skills {
		dir := filepath.Join(s.Machine.Home, ".claude", "skills", fmt.Sprint("skill-", i))
		must(t, os.MkdirAll(dir, 0o700))
		text := fmt.Sprintf("---\nname: skill-%d\ndescription: Writes report number %[1]d from the project's files. Use it when somebody asks for that report.\n---\n", i)
		must(t, os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600))
	}
	must(t, s.Catalog.Refresh(t.Context(), stationtest.Admin))
	return s
}

func rowsOf(t testing.TB, s *station.Station, f catalog.Filter) []catalog.Row {
	t.Helper()
	list, err := s.Catalog.List(t.Context(), stationtest.Admin, f)
	must(t, err)
	return list.Rows
}

func TestCatalogPagesPastEitherEndShowTheNearest(t *testing.T) {
	s := stocked(t, 0, views.CatalogPageSize+1)
	server, reviewer := Handler(s), signedIn(t, s, account.Reviewer)
	for page, want := range map[string]string{
		"": "1–50 of 51", "2": "51–51 of 51", "3": "51–51 of 51", "-1": "1–50 of 51", "x": "1–50 of 51", "99999999999999999999": "51–51 of 51",
	} {
		if body := reviewer.send(server, newRequest(get, "/catalog?kind=skill&page="+page, "")).Body.String(); !strings.Contains(body, want) {
			t.Errorf("page %q does not show %s", page, want)
		}
	}
}

func TestOpeningACardChangesNothing(t *testing.T) {
	s := stocked(t, 1, 1)
	server, admin := Handler(s), signedIn(t, s, account.Admin)
	newest := func() int64 {
		page, err := s.Journal.Query(t.Context(), journal.Filter{Limit: 1})
		must(t, err)
		return page.Entries[0].ID
	}
	before := newest()
	for _, row := range rowsOf(t, s, catalog.Filter{Limit: 1000}) {
		if response := admin.send(server, newRequest(get, views.CardURL(row.Ref), "")); response.Code != http.StatusOK {
			t.Errorf("the card of %s: %d", row.Name, response.Code)
		}
	}
	if newest() != before {
		t.Error("an event was recorded")
	}
}

func TestApprovalMustSayWhatWasShown(t *testing.T) {
	s := stocked(t, 0, 1)
	server, reviewer := Handler(s), signedIn(t, s, account.Reviewer)
	row := rowsOf(t, s, catalog.Filter{Kind: capability.Skill})[0]
	approve := func(digest capability.Digest, seen, decision string) bool {
		tick := url.Values{"kind": {"skill"}, "name": {row.Name}, "digest": {string(digest)}, "seen": {seen}}
		reviewer.send(server, newRequest(post, "/catalog/approve", url.Values{"identity": {tick.Encode()}, "decision": {decision}}.Encode()))
		return len(rowsOf(t, s, catalog.Filter{State: catalog.StateApproved})) > 0
	}
	if approve("", row.Seen, "allow") || approve(row.Digest, "", "allow") || approve(row.Digest, "other", "allow") || approve(row.Digest, row.Seen, "deny") {
		t.Error("it was approved without saying what was shown, or with no decision")
	}
	if !approve(row.Digest, row.Seen, "ask") {
		t.Error("it was not approved as shown")
	}
}

func TestApprovingManyKeepsAnEarlierAsk(t *testing.T) {
	s := stocked(t, 0, 3)
	rows := rowsOf(t, s, catalog.Filter{Kind: capability.Skill})
	_, err := s.Catalog.Approve(t.Context(), stationtest.Admin, catalog.Approval{Ref: rows[0].Ref, Ask: true}, catalog.Approval{Ref: rows[1].Ref})
	must(t, err)
	for _, row := range rows {
		must(t, os.WriteFile(filepath.Join(row.Places[0].Source, "more.md"), []byte("More."), 0o600))
	}
	must(t, s.Catalog.Refresh(t.Context(), stationtest.Admin))
	form := url.Values{"decision": {"allow"}}
	for _, row := range rowsOf(t, s, catalog.Filter{Review: true}) {
		form.Add("identity", url.Values{"kind": {"skill"}, "name": {row.Name}, "digest": {string(row.Digest)}, "seen": {row.Seen}}.Encode())
	}
	signedIn(t, s, account.Reviewer).send(Handler(s), newRequest(post, "/catalog/approve", form.Encode()))
	var got []string
	for _, row := range rowsOf(t, s, catalog.Filter{State: catalog.StateApproved}) {
		got = append(got, string(row.Decision))
	}
	if strings.Join(got, " ") != "ask allow allow" {
		t.Errorf("the decisions are %q", got)
	}
}

// BenchmarkCatalogPage serves whole pages of 10,000 capabilities, of which a tenth are approved.
func BenchmarkCatalogPage(b *testing.B) {
	s := stocked(b, 1000, 9000)
	var approvals []catalog.Approval
	for _, row := range rowsOf(b, s, catalog.Filter{Offset: 500, Limit: 1000}) {
		approvals = append(approvals, catalog.Approval{Ref: row.Ref})
	}
	_, err := s.Catalog.Approve(b.Context(), stationtest.Admin, approvals...)
	must(b, err)
	server, admin := Handler(s), signedIn(b, s, account.Admin)
	for _, page := range []struct{ name, target string }{
		{"list", "/catalog"},
		{"search", "/catalog?q=report+number+42"},
		{"queue", "/catalog?view=review&page=100"},
		{"card", views.CardURL(approvals[999].Ref)},
	} {
		b.Run(page.name, func(b *testing.B) {
			for b.Loop() {
				if response := admin.send(server, newRequest(get, page.target, "")); response.Code != http.StatusOK {
					b.Fatal(response.Code, response.Body)
				}
			}
		})
	}
}

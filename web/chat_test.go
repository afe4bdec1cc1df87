package web

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
	"interlock/views"
)

// echoHost answers each message at once, with its text in capitals.
type echoHost struct{ station *station.Station }

func (echoHost) Check(context.Context, task.Need) ([]task.Cause, error) { return nil, nil }

func (echoHost) Stop(context.Context, string) error { return nil }

func (h echoHost) Deliver(ctx context.Context, d task.Delivery) error {
	now := time.Now()
	return h.station.Tasks.Report(ctx, h.station.Store.Host, task.Progress{Message: d.Message, State: task.State{
		Status: task.Done, Version: 1, Started: now, Ended: now, Reply: []task.Part{{Time: now, Text: strings.ToUpper(d.Text)}},
	}})
}

// conversation is a Task's page, as an agent manager has it open.
type conversation struct {
	t       testing.TB
	path    string
	server  http.Handler
	manager visitor
}

func newConversation(t testing.TB) conversation {
	t.Helper()
	s := stationtest.New(t)
	s.Tasks.Local = echoHost{s}
	project, err := s.Settings.AddProject(t.Context(), stationtest.Admin, "shop", t.TempDir())
	must(t, err)
	made, err := s.Tasks.Create(t.Context(), stationtest.Admin, task.New{Project: project.ID, Title: "Notes", Provider: capability.Claude})
	must(t, err)
	return conversation{t, views.TaskPath(made.ID), Handler(s), signedIn(t, s, account.Manager)}
}

func (c conversation) post(form url.Values) int {
	return c.manager.send(c.server, newRequest(post, c.path+"/messages", form.Encode(), "HX-Request", "true")).Code
}

func (c conversation) say(from, to int, more string) {
	c.t.Helper()
	for i := from; i <= to; i++ {
		if status := c.post(url.Values{"text": {fmt.Sprintf("turn %d.%s", i, more)}}); status != http.StatusNoContent {
			c.t.Fatalf("message %d: status %d", i, status)
		}
	}
}

func (c conversation) open(address string, headers ...string) string {
	return c.manager.send(c.server, newRequest(get, address, "", headers...)).Body.String()
}

// linked returns the first address that an element with that id has in an attribute.
func linked(page, id, attribute string) string {
	return html.UnescapeString(regexp.MustCompile(`id="` + id + `"[^>]* ` + attribute + `="([^"]*)"`).FindStringSubmatch(page)[1])
}

func (c conversation) wantReplies(page string, from, to int) {
	c.t.Helper()
	var want []string
	for i := from; i <= to; i++ {
		want = append(want, fmt.Sprintf(">TURN %d.", i))
	}
	if got := regexp.MustCompile(`>TURN \d+\.`).FindAllString(page, -1); fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("the page has the replies %v, want %d to %d", got, from, to)
	}
}

// wantUnchanged updates a page, which must keep so many turns and get none again.
func (c conversation) wantUnchanged(page string, turns int) {
	c.t.Helper()
	update := c.open(linked(page, "chat", "data-source"), "HX-Request", "true")
	if kept := strings.Count(update, "data-unchanged"); kept != turns || strings.Contains(update, ">TURN ") {
		c.t.Errorf("the update keeps %d of %d turns, or repeats a reply", kept, turns)
	}
}

func TestAChatsUpdateHasEveryTurnThatTheBrowserLacks(t *testing.T) {
	c := newConversation(t)
	c.say(1, 5, "")
	first := c.open(c.path)
	c.wantReplies(first, 1, 5)
	source := linked(first, "chat", "data-source")
	c.wantUnchanged(first, 5)
	c.wantReplies(c.open(source), 1, 5) // a navigation holds nothing

	// A tab that was hidden catches up, also once its first turns have left the page.
	c.say(6, 32, "")
	update := c.open(source, "HX-Request", "true")
	c.wantReplies(update, 6, 32)
	c.wantUnchanged(update, 30)
	earlier := c.open(linked(update, "earlier", "href"))
	c.wantReplies(earlier, 1, 2)
	c.wantUnchanged(earlier, 2)
}

func TestAFormSentTwiceIsOneMessage(t *testing.T) {
	c := newConversation(t)
	for _, each := range []struct {
		text, selection string
		status          int
	}{
		{"turn 1.", "kind=skill&name=notes&digest=sha256:1", http.StatusNoContent},
		{"turn 1.", "kind=skill&name=notes&digest=sha256:1", http.StatusNoContent},
		{"turn 2.", "kind=skill&name=notes&digest=sha256:1", http.StatusConflict},
		{"turn 3.", "kind=skill&name=notes", http.StatusBadRequest},
		{"turn 4.", "%zz", http.StatusBadRequest},
	} {
		if status := c.post(url.Values{"message": {"one"}, "text": {each.text}, "selection": {each.selection}}); status != each.status {
			t.Errorf("%q with %q: status %d, want %d", each.text, each.selection, status, each.status)
		}
	}
	c.wantReplies(c.open(c.path), 1, 1)
}

// BenchmarkChat renders a full page of 30 messages and replies of 4 KiB each, and the update that follows a change.
func BenchmarkChat(b *testing.B) {
	c := newConversation(b)
	c.say(1, 30, strings.Repeat("\n- An item with `code`, and **a few** more words to fill the line.", 60))
	source := linked(c.open(c.path), "chat", "data-source")
	for name, headers := range map[string][]string{"page": nil, "update": {"HX-Request", "true"}} {
		b.Run(name, func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(c.open(source, headers...))
			}
			b.ReportMetric(float64(size)/(1<<10), "KiB")
		})
	}
}

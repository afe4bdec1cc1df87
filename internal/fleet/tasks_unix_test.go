//go:build unix

package fleet_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
)

// shop is a station with a project, which has a folder on the station and on the host "laptop".
type shop struct {
	*fleettest.Fleet
	t       *testing.T
	project string
	laptop  bench
}

// bench is a host with a folder of the project.
type bench struct {
	*fleettest.Host
	folder
}

func newShop(t *testing.T, body string) *shop {
	t.Parallel()
	stops := map[string]func(){}
	s := &shop{t: t, Fleet: fleettest.New(t, func(s *station.Station) {
		if stop := stops[s.Data]; stop != nil {
			stop()
		}
		stops[s.Data] = runTasks(s)
	})}
	t.Cleanup(func() {
		for _, stop := range stops {
			stop()
		}
	})
	project, err := s.Settings.AddProject(t.Context(), admin, "shop", t.TempDir())
	must(t, err)
	s.project = project.ID
	s.laptop = s.equip(s.Join(t, "laptop"), body)
	return s
}

func (s *shop) equip(h *fleettest.Host, body string) bench {
	dir, err := filepath.EvalSymlinks(s.t.TempDir())
	must(s.t, err)
	script(h.Config, body)
	must(s.t, s.Settings.SetProjectFolder(s.t.Context(), admin, s.project, settings.HostFolder{Host: h.ID, Path: dir}, h.Seen().Name))
	return bench{h, folder(dir)}
}

func (s *shop) task(host string) string {
	s.t.Helper()
	made, err := s.Tasks.Create(s.t.Context(), admin, task.New{Project: s.project, Host: host, Provider: capability.Claude})
	must(s.t, err)
	return made.ID
}

func (s *shop) send(id, text string) task.Message {
	s.t.Helper()
	m, err := s.Tasks.Send(s.t.Context(), admin, task.Outgoing{Task: id, Text: text})
	must(s.t, err)
	return m
}

// until waits for the message to read as summary has it, with all of the words.
func (s *shop) until(m task.Message, words ...string) task.Message {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Log("the message reads", summary(m))
		}
	}()
	stationtest.Eventually(s.t, strings.Join(words, ", "), func() bool {
		var err error
		m, err = s.Tasks.Message(s.t.Context(), admin, m.ID)
		must(s.t, err)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(summary(m), word) })
	})
	return m
}

func summary(m task.Message) string {
	text := "[" + string(m.Status) + "]"
	for _, part := range m.Reply {
		text += " " + part.Text
	}
	if m.Cause == nil {
		return text + " (no cause)"
	}
	return text + " (" + string(m.Cause.Code) + ") " + m.Cause.Text
}

func (b bench) wantRan(t *testing.T, messages ...string) {
	t.Helper()
	if got := b.lines(promptsFile); !slices.Equal(got, messages) {
		t.Errorf("the host ran %q, want %q", got, messages)
	}
}

// cut takes the host off the link, and leaves it running.
func (b bench) cut(t *testing.T) {
	b.Fleet.Close()
	stationtest.Eventually(t, "the host is offline", func() bool { return !b.Seen().Online })
}

func (b bench) mend() {
	b.Fleet.Start(fleet.Runtime{})
	b.Sync()
}

func TestAMessageRunsOnAHostAndAsksInItsChat(t *testing.T) {
	s := newShop(t, `say "first "; hook '{"hook_event_name":"PreToolUse","session_id":"one","cwd":"'$PWD'","tool_name":"Bash","tool_input":{"command":"deploy"}}' > answer; say second`)
	govern(t, s.Station, "deploy", policy.Ask)
	id := s.task("LAPTOP")
	m := s.until(s.send(id, "go"), "[running] first")
	var c task.Conversation
	read := func() {
		var err error
		c, err = s.Tasks.Conversation(t.Context(), admin, id, 0)
		must(t, err)
	}
	stationtest.Eventually(t, "the chat has the Ask", func() bool { read(); return len(c.Asks) == 1 })

	// Another host's rows and Asks that name the Task are no part of its conversation.
	other := s.Join(t, "other")
	claimed := shellAction("ls")
	claimed.Task, claimed.Message = id, m.ID
	ticket, err := other.Gate.Begin(t.Context(), claimed)
	must(t, err)
	ticket.Finish(journal.Outcome{Result: journal.Success})
	other.Sync()

	must(t, s.Asks.Answer(t.Context(), admin, c.Asks[0].ID, "once", ""))
	s.until(m, "[done] first", "second")
	s.laptop.Sync()
	read()
	calls := slices.DeleteFunc(c.Turns[0].Items, func(i task.Item) bool { return i.Call == nil })
	answer, _ := os.ReadFile(filepath.Join(string(s.laptop.folder), "answer"))
	if len(calls) != 1 || calls[0].Call.Host != s.laptop.ID || !strings.Contains(string(answer), "Allowed once by admin") {
		t.Errorf("the chat has %+v, and the hook said %s", calls, answer)
	}
}

func TestAMessageSaysWhatIsKnownWhileItsHostIsAway(t *testing.T) {
	s := newShop(t, `say "begun "; await "$message"; say ended`)
	id := s.task("laptop")
	s.laptop.cut(t)
	s.until(s.send(id, "withdrawn"), "[sent]", "laptop cannot be reached", "has not left the station")
	must(t, s.Tasks.Stop(t.Context(), admin, id))
	if got, err := s.Tasks.Get(t.Context(), admin, id); err != nil || got.Status != task.Stopped {
		t.Errorf("a message that never left stops without its host: %+v, %v", got, err)
	}

	m := s.send(id, "waited")
	s.laptop.mend()
	s.until(m, "[running] begun", "(no cause)")
	s.laptop.cut(t)
	s.until(m, "[running] begun", "may be going on there")
	s.laptop.mend()
	s.until(m, "[running] begun", "(no cause)")
	s.laptop.cut(t)
	s.laptop.note("waited", "")
	s.laptop.mend()
	s.until(m, "[done] begun ended", "(no cause)")

	m = s.until(s.send(id, "stopped"), "[running] begun")
	s.laptop.cut(t)
	must(t, s.Tasks.Stop(t.Context(), admin, id))
	s.until(m, "[running]", "has not confirmed the stop")
	s.laptop.mend()
	s.until(m, "[stopped] begun")

	m = s.until(s.send(id, "interrupted"), "[running] begun")
	s.laptop.Stop()
	s.laptop.Start()
	s.until(m, "[failed] begun", "not run again")

	m = s.until(s.send(id, "outlasts"), "[running] begun")
	s.Stop()
	s.laptop.note("outlasts", "")
	s.Start()
	s.until(m, "[done] begun ended")

	m = s.until(s.send(id, "revoked"), "[running] begun")
	must(t, s.Fleet.Fleet.Revoke(t.Context(), admin, "laptop"))
	s.until(m, "[failed] begun", "has left this station")
	stationtest.Eventually(t, "the host has ended the run", func() bool {
		unsettled, err := s.laptop.Store.Read.UnsettledDeliveries(t.Context())
		return err == nil && len(unsettled) == 1 && strings.Contains(string(unsettled[0].Ending), "has revoked this host")
	})
	s.laptop.wantRan(t, "waited", "stopped", "interrupted", "outlasts", "revoked")
}

func TestNoTaskRunsWhereItsOwnerHasNotAcceptedThem(t *testing.T) {
	s := newShop(t, "")
	closed := s.equip(s.JoinAccepting(t, "closed", fleet.Accepts{Installs: true}), "")
	must(t, s.Fleet.Fleet.SetRunsNothing(t.Context(), admin, true))
	for host, words := range map[string]string{"closed": "has not accepted Tasks", "": "run nothing itself"} {
		_, err := s.Tasks.Send(t.Context(), admin, task.Outgoing{Task: s.task(host), Text: "go"})
		wantFault(t, err, fault.Conflict, words)
		ready, err := s.Tasks.Handoff(t.Context(), admin, s.task(s.laptop.ID), task.Destination{Host: cmp.Or(host, s.Store.Host)})
		if must(t, err); len(ready.Missing) != 1 || ready.Missing[0].Code != task.CauseDeclined {
			t.Errorf("a handoff to %q: %+v", host, ready)
		}
	}

	// The host decides for itself, whatever the station believes.
	s.Tasks.Accepts = nil
	s.until(s.send(s.task("closed"), "go"), "[refused]", "(not accepted)")
	closed.wantRan(t)
}

func TestAHandoffBetweenHosts(t *testing.T) {
	s := newShop(t, `say "an answer"`)
	id, desktop := s.task("laptop"), s.Join(t, "desktop")
	s.until(s.send(id, "first"), "[done]")
	handOff := func(missing ...task.Code) {
		t.Helper()
		ready, err := s.Tasks.Handoff(t.Context(), admin, id, task.Destination{Host: "desktop"})
		must(t, err)
		now, err := s.Tasks.Get(t.Context(), admin, id)
		must(t, err)
		if !slices.EqualFunc(ready.Missing, missing, func(c task.Cause, code task.Code) bool { return c.Code == code }) || (now.Host == desktop.ID) != (missing == nil) {
			t.Errorf("it lacks %+v, want %q, and is on %s", ready.Missing, missing, s.Fleet.Fleet.Name(now.Host))
		}
	}
	handOff(task.CauseProgram, task.CauseFolder)
	desktop.Stop()
	handOff(task.CauseOffline)
	desktop.Start()
	there := s.equip(desktop, "")
	s.laptop.Stop() // the one that it leaves need not answer
	handOff()
	s.until(s.send(id, "second"), "[done]")
	if prompt := strings.Join(there.lines("prompt"), "\n"); !strings.Contains(prompt, "User: first\n\nAssistant: an answer") {
		t.Errorf("the new session was told %q", prompt)
	}
	s.laptop.wantRan(t, "first")
	there.wantRan(t, "second")
}

func TestAHostHasOnlyWhatIsGrantedToIt(t *testing.T) {
	s := newShop(t, `echo "$MINE,$EVERY,$THEIRS,$HOME_ONLY" >> seen`)
	other, closed := s.Join(t, "other"), s.JoinAccepting(t, "closed", fleet.Accepts{})
	on := func(host string) environment.Grant {
		return environment.Grant{Tasks: true, Server: environment.Server{Host: host}}
	}
	set := func(name, value string, grants ...environment.Grant) {
		t.Helper()
		must(t, s.Environment.Set(t.Context(), admin, environment.Setting{Ref: environment.Ref{Name: name}, Value: value, Grants: grants}))
	}
	holds := func(h *fleettest.Host, want string) {
		t.Helper()
		stationtest.Eventually(t, "the host has "+want, func() bool {
			got, err := h.Environment.ForExecution(s.project, capability.Claude)
			return err == nil && strings.Join(got, " ") == want
		})
	}
	set("MINE", "old-value", on("laptop"))
	set("EVERY", "for-all-hosts", on(environment.EveryHost))
	set("THEIRS", "the-others", on("other"))
	set("HOME_ONLY", "the-stations", on(""))
	id := s.task("laptop")
	s.until(s.send(id, "at once"), "[done]")
	holds(other, "EVERY=for-all-hosts THEIRS=the-others")
	set("MINE", "new-value")
	holds(s.laptop.Host, "EVERY=for-all-hosts MINE=new-value")

	// What was taken back meanwhile is gone before a message that waited runs.
	s.laptop.Stop()
	m := s.send(id, "later")
	must(t, s.Environment.Revoke(t.Context(), admin, environment.Ref{Name: "MINE"}, on("laptop")))
	s.laptop.Start()
	s.until(m, "[done]")
	if got, want := s.laptop.lines("seen"), []string{"old-value,for-all-hosts,,", ",for-all-hosts,,"}; !slices.Equal(got, want) {
		t.Errorf("the runs had %q, want %q", got, want)
	}

	must(t, s.Fleet.Fleet.Revoke(t.Context(), admin, "other"))
	set("EVERY", "after-the-revocation")
	holds(s.laptop.Host, "EVERY=after-the-revocation")
	if got, _ := other.Environment.ForExecution(s.project, capability.Claude); slices.Contains(got, "EVERY=after-the-revocation") {
		t.Error("a revoked host got a new value")
	}
	holds(closed, "")
	s.laptop.cut(t)
	_, err := s.laptop.Leave(t.Context())
	must(t, err)
	holds(s.laptop.Host, "")
}

// offer adds a server behind a host's endpoint, and returns it once the station knows of it.
func (s *shop) offer(h *fleettest.Host, name string) environment.Server {
	s.t.Helper()
	_, err := h.Catalog.AddServer(s.t.Context(), admin, catalog.NewServer{Name: name, Server: capability.Server{Command: "true"}})
	must(s.t, err)
	server := h.Catalog.Recipients()[0]
	published := server
	published.Host = h.ID
	stationtest.Eventually(s.t, "the station knows of the server", func() bool { return slices.Contains(s.Catalog.Recipients(), published) })
	return server
}

func TestAServersSecretGoesOnlyToTheHostThatIsNamed(t *testing.T) {
	s := newShop(t, "")
	closed := s.JoinAccepting(t, "closed", fleet.Accepts{})
	docs, token := s.offer(closed, "docs"), environment.Ref{Name: "TOKEN"}
	s.offer(s.laptop.Host, "docs")
	has := func(want string) {
		t.Helper()
		stationtest.Eventually(t, "the server has "+want, func() bool { return closed.Environment.ForServer(docs).Values["TOKEN"] == want })
	}
	grant := environment.Grant{Server: environment.Server{Name: "docs", Host: "closed"}}
	must(t, s.Environment.Set(t.Context(), admin, environment.Setting{Ref: token, Value: "the-first", Grants: []environment.Grant{grant}}))
	has("the-first")
	must(t, s.Environment.Set(t.Context(), admin, environment.Setting{Ref: token, Value: "the-second"}))
	has("the-second")
	s.until(s.send(s.task("laptop"), "go"), "[done]") // for which it has fetched its own
	if given := s.laptop.Environment.ForServer(docs); len(given.Values) > 0 {
		t.Errorf("the same server on another host has %v", given.Values)
	}
	must(t, s.Environment.Remove(t.Context(), admin, token))
	has("")
}

package task_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/hook/courier"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
	"interlock/store"
)

// farHost is another computer, whose reports the test makes itself.
type farHost struct {
	mu        sync.Mutex
	down      bool
	revoked   bool
	missing   []task.Cause
	asked     task.Need
	delivered []task.Delivery
}

const far = "far"

func (f *fixture) join() *farHost {
	h := &farHost{}
	f.Tasks.Remote = func(id string) (task.Host, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if id != far || h.revoked {
			return nil, fault.New(fault.NotFound, "There is no such host.")
		}
		return h, nil
	}
	return h
}

func (h *farHost) do(f func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f(); h.down {
		return fault.New(fault.Unavailable, "It is offline.")
	}
	return nil
}

func (h *farHost) Check(_ context.Context, need task.Need) (missing []task.Cause, err error) {
	err = h.do(func() { h.asked, missing = need, h.missing })
	return missing, err
}

func (h *farHost) Deliver(_ context.Context, d task.Delivery) error {
	return h.do(func() { h.delivered = append(h.delivered, d) })
}

func (h *farHost) Stop(context.Context, string) error { return h.do(func() {}) }

func (h *farHost) last() (d task.Delivery) {
	_ = h.do(func() { d = h.delivered[len(h.delivered)-1] })
	return d
}

func report(m task.Message, version int64, status task.Status, text string) task.Progress {
	return task.Progress{Message: m.ID, Session: task.Session{ID: "one"}, State: task.State{Status: status, Version: version, Reply: []task.Part{{Text: text}}}}
}

func TestReportsInAnyOrderGiveTheSameConversation(t *testing.T) {
	f := newFixture(t)
	h := f.join()
	rapid.Check(t, func(t *rapid.T) {
		id := f.create(task.New{Host: far}).ID
		first, second := f.send(task.Outgoing{Task: id, Text: "first"}), f.send(task.Outgoing{Task: id, Text: "second"})
		versions := rapid.SliceOfN(rapid.Int64Range(1, 4), 0, 5).Draw(t, "versions")
		for _, version := range rapid.Permutation(append(versions, 4)).Draw(t, "order") {
			status := task.Running
			if version == 4 {
				status = task.Done
			}
			must(f.t, f.Tasks.Report(t.Context(), far, report(first, version, status, "abcd"[:version])))
		}
		c, next := f.conversation(id), h.last()
		if c.Turns[0].Status != task.Done || replyOf(c.Turns[0].Message) != "abcd" || c.Task.Status != task.Sent {
			t.Fatalf("the conversation is %+v", c)
		}
		if next.Message != second.ID || next.Session.ID != "one" || next.History != "User: first\n\nAssistant: abcd" {
			t.Fatalf("the next delivery is %+v", next)
		}
	})
}

func TestTheNextRunIsToldOfOneThatWasStoppedInSilence(t *testing.T) {
	f := newFixture(t)
	h, id := f.join(), f.create(task.New{Host: far}).ID
	for text, started := range map[string]time.Time{"begun": time.Now(), "withdrawn": {}} {
		m := f.send(task.Outgoing{Task: id, Text: text})
		must(t, f.Tasks.Report(t.Context(), far, task.Progress{Message: m.ID, State: task.State{Status: task.Stopped, Version: 1, Started: started}}))
	}
	f.send(task.Outgoing{Task: id, Text: "No, do it in Go."})
	if d := h.last(); !strings.HasPrefix(d.History, "User: begun\n") || strings.Contains(d.History, "withdrawn") || d.Unfinished != len(d.History) {
		t.Errorf("the delivery is %+v", d)
	}
}

func TestADeletedConversationIsInNoFile(t *testing.T) {
	f := newFixture(t)
	f.join()
	id := f.create(task.New{Host: far}).ID
	must(t, f.Tasks.Report(t.Context(), far, report(f.send(task.Outgoing{Task: id, Text: "PRIVATE question"}), 1, task.Done, "PRIVATE answer")))
	stored := func() bool {
		return slices.ContainsFunc([]string{store.File, store.File + "-wal"}, func(name string) bool {
			content, _ := os.ReadFile(filepath.Join(f.Data, name))
			return strings.Contains(string(content), "PRIVATE")
		})
	}
	before := stored()
	if must(t, f.Tasks.Delete(t.Context(), admin, id)); !before || stored() {
		t.Errorf("it was in the files: %v, and is: %v", before, stored())
	}
}

func TestAHostSpeaksOnlyOfItsOwnMessages(t *testing.T) {
	f := newFixture(t)
	f.join()
	m := f.send(task.Outgoing{Task: f.create(task.New{Host: far}).ID, Text: "go"})
	if err := f.Tasks.Report(t.Context(), "another", report(m, 1, task.Done, "")); !fault.Is(err, fault.Forbidden) {
		t.Errorf("another host's report: %v", err)
	}
	flag := report(m, 1, task.Done, "")
	flag.Session.ID = "--dangerously-skip-permissions"
	for _, p := range []task.Progress{report(m, 1, task.Queued, ""), report(m, 1, task.Done, strings.Repeat("x", 3<<20)), flag} {
		if err := f.Tasks.Report(t.Context(), far, p); !fault.Is(err, fault.Invalid) {
			t.Errorf("a malformed report: %v", err)
		}
	}
}

func TestAMessageWaitsForAHostThatIsOffline(t *testing.T) {
	f := newFixture(t)
	h := f.join()
	h.down = true
	m := f.send(task.Outgoing{Task: f.create(task.New{Host: far}).ID, Text: "one\r\ntwo\r"})
	wantCause(t, m, task.Sent, task.CauseOffline, "It is offline.")
	_ = h.do(func() { h.down, h.delivered = false, nil })
	if f.Tasks.Resume(t.Context()); h.last().Text != "one\ntwo\n" {
		t.Errorf("it got %+v", h.last())
	}
	_ = h.do(func() { h.revoked = true })
	f.Tasks.Resume(t.Context())
	wantCause(t, f.ended(m), task.Failed, task.CauseOffline, "has left")
}

func TestHandoffChecksTheDestinationFirst(t *testing.T) {
	f := newFixture(t)
	h := f.join()
	id, greet := f.create(task.New{Host: far, Model: "opus"}).ID, []catalog.Ref{{Kind: capability.Skill, Name: "greet", Digest: "sha256:1"}}
	first := f.send(task.Outgoing{Task: id, Text: "first", Selections: greet})
	toCodex := task.Destination{Provider: capability.Codex}
	if _, err := f.Tasks.Handoff(t.Context(), admin, id, toCodex); !fault.Is(err, fault.Conflict) {
		t.Errorf("during a run: %v", err)
	}
	must(t, f.Tasks.Report(t.Context(), far, report(first, 1, task.Done, "hello")))

	ready, err := f.Tasks.Handoff(t.Context(), admin, id, task.Destination{Host: f.Store.Host})
	must(t, err)
	if len(ready.Missing) != 2 || ready.Missing[0].Code != task.CauseProgram || ready.Missing[1].Code != task.CauseGone || f.conversation(id).Task.Host != far {
		t.Errorf("to a host that lacks the program and the skill: %+v", ready)
	}
	ready, err = f.Tasks.Handoff(t.Context(), admin, id, toCodex)
	if must(t, err); !ready.Ready() || !slices.Equal(h.asked.Selections, greet) {
		t.Errorf("%+v, after a check of %+v", ready, h.asked)
	}
	f.send(task.Outgoing{Task: id, Text: "second"})
	if d := h.last(); d.Provider != capability.Codex || d.Model != "" || d.Session.ID != "" || d.Execution == first.Execution || !strings.Contains(d.History, "hello") {
		t.Errorf("the delivery is %+v", d)
	}
}

func TestAnAgentOnlyDraftsAndOnlyInItsProject(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	h := f.join()
	id := f.create(task.New{Host: far}).ID
	agent := account.Actor{Name: "client", Role: account.Agent, Project: f.project}
	draft, err := f.Tasks.Draft(ctx, agent, id, "Shall I?")
	must(t, err)
	for _, actor := range []account.Actor{agent, stationtest.Reviewer} {
		_, sent := f.Tasks.Send(ctx, actor, task.Outgoing{ID: draft.ID, Task: id, Text: "Shall I?"})
		_, read := f.Tasks.Conversation(ctx, actor, id, 0)
		_, moved := f.Tasks.Handoff(ctx, actor, id, task.Destination{Provider: capability.Codex})
		for i, err := range []error{sent, read, moved, f.Tasks.Stop(ctx, actor, id), f.Tasks.Delete(ctx, actor, id), f.Tasks.Rename(ctx, actor, id, "x"), f.Tasks.Discard(ctx, actor, id, draft.ID)} {
			if !fault.Is(err, fault.Forbidden) {
				t.Errorf("operation %d of %s: %v", i, actor.Role, err)
			}
		}
	}
	other, err := f.Settings.AddProject(ctx, admin, "other", t.TempDir())
	must(t, err)
	for _, project := range []string{"", other.ID} {
		stranger := account.Actor{Role: account.Agent, Project: project}
		_, err := f.Tasks.Draft(ctx, stranger, id, "Mine")
		if list, _ := f.Tasks.List(ctx, stranger, task.Filter{Project: f.project}); err == nil || len(list.Tasks) > 0 {
			t.Errorf("an agent of the project %q drafted with %v, and saw %+v", project, err, list)
		}
	}
	if len(h.delivered) > 0 {
		t.Fatal("a draft was delivered")
	}
	f.send(task.Outgoing{ID: draft.ID, Task: id, Text: "Do it"})
	if c := f.conversation(id); len(c.Drafts) > 0 || c.Task.Drafts != 0 || c.Turns[0].Author != admin.Name || h.last().Text != "Do it" {
		t.Errorf("after it was sent: %+v", c)
	}

	var drafting, creating error
	for range task.MaxDrafts + 1 {
		_, drafting = f.Tasks.Draft(ctx, agent, id, "More")
		_, creating = f.Tasks.Create(ctx, agent, task.New{Provider: capability.Claude})
	}
	if !fault.Is(drafting, fault.Limit) || !fault.Is(creating, fault.Limit) {
		t.Errorf("a looping agent got %v", errors.Join(drafting, creating))
	}
}

func TestBadInputIsRefused(t *testing.T) {
	f := newFixture(t)
	for _, out := range []task.Outgoing{
		{Text: " \n"}, {Text: "\xff"}, {Text: strings.Repeat("x", task.MaxText+1)}, {Text: "go", ID: "../up"},
		{Text: "go", Selections: []catalog.Ref{{Kind: capability.Skill, Name: "greet"}}},
	} {
		out.Task = f.id
		if _, err := f.Tasks.Send(t.Context(), admin, out); !fault.Is(err, fault.Invalid) {
			t.Errorf("%.80v: %v", out, err)
		}
	}
	for _, in := range []task.New{
		{Project: "shop", Provider: capability.Cursor}, {Project: "none", Provider: capability.Claude}, {Project: "shop", Provider: capability.Claude, Model: "--yolo"},
	} {
		if _, err := f.Tasks.Create(t.Context(), admin, in); !fault.Is(err, fault.Invalid) {
			t.Errorf("%+v: %v", in, err)
		}
	}
}

func TestATerminalSessionIsATaskWithItsCalls(t *testing.T) {
	f := newFixture(t)
	for _, session := range []string{"one", "two", "one"} {
		f.Hooks.Answer(t.Context(), courier.Request{Provider: "claude", Payload: fmt.Appendf(nil,
			`{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`, session, f.folder)})
	}
	list, err := f.Tasks.List(t.Context(), admin, task.Filter{Origin: task.FromTerminal, Project: "shop", Text: "SESSION IN SHOP"})
	must(t, err)
	id := task.SessionID(capability.Claude, "one")
	if c := f.conversation(id); len(list.Tasks) != 2 || len(c.Calls) != 2 || c.Calls[0].Task != id {
		t.Errorf("the list is %+v, and the first is %+v", list, c)
	}
	if _, err := f.Tasks.Send(t.Context(), admin, task.Outgoing{Task: id, Text: "go"}); !fault.Is(err, fault.Conflict) {
		t.Errorf("a message to it: %v", err)
	}
}

func TestPagesOfAConversationMissNothing(t *testing.T) {
	f := newFixture(t)
	f.join()
	id := f.create(task.New{Host: far}).ID
	var want, got []string
	for i := range 65 {
		m := f.send(task.Outgoing{Task: id, Text: fmt.Sprint(i)})
		must(t, f.Tasks.Report(t.Context(), far, report(m, 1, task.Done, "")))
		want = append(want, m.Text)
	}
	for before := int64(0); ; {
		c, err := f.Tasks.Conversation(t.Context(), admin, id, before)
		must(t, err)
		for _, turn := range slices.Backward(c.Turns) {
			got = slices.Insert(got, 0, turn.Text)
		}
		if before = c.Earlier; before == 0 {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages have %v", got)
	}
}

func TestASelectionStaysUsedAfterACrashAndAnExpiry(t *testing.T) {
	f := newFixture(t)
	f.join()
	ref := catalog.Ref{Kind: capability.Skill, Name: "greet", Digest: "sha256:1"}
	m := f.send(task.Outgoing{Task: f.create(task.New{Host: far}).ID, Text: "go", Selections: []catalog.Ref{ref}})
	running := report(m, 1, task.Running, "so far")
	running.Started = time.Now().Add(-time.Second)
	must(t, f.Tasks.Report(t.Context(), far, running))
	must(t, f.Journal.Backfill(t.Context(), []journal.Entry{{Time: time.Now(), Outcome: journal.Outcome{Result: journal.Success}, Event: journal.Event{
		Kind: journal.KindCall, Decision: policy.Allow, Caller: journal.Caller{Message: m.ID}, Uses: []journal.Identity{journal.Identity(ref)},
	}}}))
	must(t, f.Tasks.Report(t.Context(), far, report(m, math.MaxInt64, task.Failed, "")))
	if c := f.conversation(m.Task); !c.Expired.IsZero() {
		t.Errorf("nothing has expired, but the conversation is %+v", c)
	}
	must(t, f.Tasks.Rename(t.Context(), admin, m.Task, "The last row never expires"))
	must(t, f.Journal.Expire(t.Context(), journal.Retention{Detail: time.Now().Add(time.Minute), Bytes: 1 << 30}))
	if c := f.conversation(m.Task); c.Expired.IsZero() || len(c.Turns[0].Items) != 1 || !c.Turns[0].WasUsed(ref) {
		t.Errorf("the conversation is %+v", c)
	}
}

func TestASearchAlsoNarrowsWhatTheProjectWants(t *testing.T) {
	f := newFixture(t)
	f.write("shop/.claude/skills/greet/SKILL.md", "---\nname: greet\ndescription: Says hello.\n---\nHello\n")
	must(t, f.Catalog.Refresh(t.Context(), admin))
	must(t, f.Settings.SetWant(t.Context(), admin, f.project, settings.Want{Kind: capability.Skill, Name: "greet"}, true))
	for text, want := range map[string]int{"greet": 1, "deploy": 0} {
		choices, _, err := f.Tasks.Choices(t.Context(), admin, f.id, catalog.Filter{Text: text})
		if must(t, err); len(choices) != want {
			t.Errorf("%q finds %+v", text, choices)
		}
	}
}

// BenchmarkDeriveSessions takes one batch of the index: 1,000 calls of ten sessions.
func BenchmarkDeriveSessions(b *testing.B) {
	f, facts := newFixture(b), make([]journal.Fact, 1000)
	for i := range facts {
		facts[i].Entry = &journal.Entry{Time: time.Now(), Event: journal.Event{Caller: journal.Caller{Route: journal.RouteHook, Session: fmt.Sprint(i % 10)}}}
	}
	must(b, f.Store.Write(b.Context(), func(tx *store.Tx) (err error) {
		for b.Loop() {
			err = errors.Join(err, task.DeriveSessions(tx, facts))
		}
		return err
	}))
}

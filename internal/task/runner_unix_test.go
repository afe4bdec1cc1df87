//go:build unix

package task_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/station/stationtest"
	"interlock/internal/task"
)

func TestEachFailureHasItsCauseAndKeepsTheReply(t *testing.T) {
	for name, c := range map[string]struct {
		script       string
		code         task.Code
		words, reply string
	}{
		"a crash":          {`begin; say "half way"; echo out of memory >&2; kill -9 $$`, task.CauseCrash, "out of memory", "half way"},
		"plain text":       {`echo Hello there`, task.CauseFormat, "Hello there", ""},
		"other JSON":       {`echo '{"kind":"new"}'; exit 3`, task.CauseFormat, `{"kind":"new"}`, ""},
		"no result":        {`begin; say "so far"`, task.CauseFormat, "no result", "so far"},
		"an error":         {`begin; echo '{"type":"result","is_error":true,"result":"Overloaded"}'`, task.CauseProvider, "Overloaded", ""},
		"no hooks":         {`yes "$(init)"`, task.CauseHooks, "without running Interlock's hooks", ""},
		"no hooks, and ok": {`finish`, task.CauseHooks, "without running Interlock's hooks", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.script(c.script)
			m := f.ended(f.send(task.Outgoing{Text: "go"}))
			if wantCause(t, m, task.Failed, c.code, c.words); replyOf(m) != c.reply {
				t.Errorf("the reply is %q", replyOf(m))
			}
			page, err := f.Journal.Query(t.Context(), journal.Filter{Route: journal.RouteTask, Task: f.id})
			if must(t, err); len(page.Entries) != 1 || page.Entries[0].Result != journal.Error {
				t.Errorf("the journal has %+v", page.Entries)
			}
		})
	}
}

func TestTheHostChecksAgainOnDelivery(t *testing.T) {
	const skill = "shop/.claude/skills/greet/SKILL.md"
	for name, c := range map[string]struct {
		change func(*fixture)
		code   task.Code
		words  string
	}{
		"the program is gone": {func(f *fixture) { _ = os.RemoveAll(filepath.Join(f.Machine.Home, ".local")) }, task.CauseProgram, "not installed"},
		"the folder is gone":  {func(f *fixture) { _ = os.RemoveAll(f.folder) }, task.CauseFolder, "is gone"},
		"the skill left":      {func(f *fixture) { _ = os.RemoveAll(filepath.Join(f.folder, ".claude")) }, task.CauseGone, "The skill greet"},
		"the skill changed":   {func(f *fixture) { f.write(filepath.Dir(skill)+"/run.sh", "true") }, task.CauseChanged, "The skill greet"},
		"the server changed": {func(f *fixture) {
			f.write(".claude.json", `{"mcpServers":{"docs":{"command":"other"}}}`)
		}, task.CauseChanged, "The server docs"},
		"the server is denied": {func(f *fixture) { f.decide(policy.MCP, policy.Deny) }, task.CauseDenied, "The server docs is not allowed"},
		"hooks are forbidden": {func(f *fixture) {
			file, _ := filepath.Rel(f.Machine.Home, filepath.Join(f.Machine.SystemDir(capability.Claude), "managed-settings.json"))
			f.write(file, `{"allowManagedHooksOnly": true}`)
		}, task.CauseHooks, "allowManagedHooksOnly"},
		"a key is lost": {func(f *fixture) {
			f.Runner.Environment = func(context.Context, journal.Caller) ([]string, error) {
				return nil, fault.New(fault.Unavailable, "The key is lost.")
			}
		}, task.CauseEnvironment, "The key is lost."},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.script("begin; finish")
			f.write(skill, "---\nname: greet\ndescription: Says hello.\n---\nHello\n")
			f.write(".claude.json", `{"mcpServers":{"docs":{"command":"docs-server"}}}`)
			must(t, f.Catalog.Refresh(t.Context(), admin))
			greet, err := f.Tasks.Select(t.Context(), admin, f.id, capability.Skill, "greet")
			must(t, err)
			docs, err := f.Tasks.Select(t.Context(), admin, f.id, capability.MCP, "docs")
			must(t, err)
			out := task.Outgoing{Text: "go", Selections: []catalog.Ref{greet, docs}}
			if m := f.ended(f.send(out)); m.Status != task.Done || len(m.Used) > 0 {
				t.Fatalf("before the change: %+v, %v", m, m.Cause)
			}
			c.change(f)
			out.Text = "again"
			if wantCause(t, f.ended(f.send(out)), task.Refused, c.code, c.words); strings.Contains(f.read("prompts"), "again") {
				t.Error("the provider ran")
			}
		})
	}
}

func TestAMessageRunsOnceHoweverOftenItIsSentOrDelivered(t *testing.T) {
	f := newFixture(t)
	f.script("begin; await go; finish")
	out := task.Outgoing{ID: task.NewID(), Task: f.id, Text: "once"}
	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() {
			if _, err := f.Tasks.Send(t.Context(), admin, out); err != nil {
				t.Error(err)
			}
		})
	}
	clicks.Wait()
	f.write("shop/go", "")
	m := f.ended(f.send(out))
	again := task.Delivery{Need: task.Need{Project: f.project, Provider: capability.Claude}, Task: f.id, Execution: m.Execution, Message: m.ID, Text: "once"}
	must(t, f.Runner.Deliver(t.Context(), again))

	// A stop that overtakes its message holds too.
	again.Message = task.NewID()
	must(t, errors.Join(f.Runner.Stop(t.Context(), again.Message), f.Runner.Deliver(t.Context(), again)))
	f.ended(f.send(task.Outgoing{Text: " next"}))
	if c := f.conversation(f.id); f.read("prompts") != "once next" || len(c.Turns) != 2 || c.Turns[0].Status != task.Done {
		t.Errorf("the provider read %q, and the turns are %+v", f.read("prompts"), c.Turns)
	}
}

func TestAnEndIsReportedUntilTheStationHasIt(t *testing.T) {
	f := newFixture(t)
	f.script("begin; say hello; finish")
	var reachable, lost atomic.Bool
	report := f.Runner.Report
	f.Runner.Report = func(ctx context.Context, p task.Progress) error {
		if reachable.Load() {
			return report(ctx, p)
		}
		lost.Store(p.Status.Ended())
		return errors.New("the link is down")
	}
	m := f.send(task.Outgoing{Text: "go"})
	stationtest.Eventually(t, "the end is lost", lost.Load)
	reachable.Store(true)
	f.Runner.Recover(t.Context())
	if m = f.ended(m); m.Status != task.Done || replyOf(m) != "hello" {
		t.Errorf("it is %+v", m)
	}
}

func TestStoppingAndClosingEndTheRunAndWhatWaits(t *testing.T) {
	f := newFixture(t)
	f.script(`begin; say "at work "; sleep 600`)
	busy := func() (running, behind task.Message) {
		running = f.until(f.send(task.Outgoing{Text: "first "}), func(m task.Message) bool { return len(m.Reply) > 0 })
		if behind = f.send(task.Outgoing{Text: "second"}); behind.Status != task.Queued {
			t.Errorf("the second is %s", behind.Status)
		}
		return running, behind
	}
	running, behind := busy()
	if err := f.Tasks.Delete(t.Context(), admin, f.id); !fault.Is(err, fault.Conflict) {
		t.Errorf("deleting a busy Task: %v", err)
	}
	must(t, f.Tasks.Stop(t.Context(), admin, f.id))
	if running, behind = f.ended(running), f.ended(behind); running.Status != task.Stopped || behind.Status != task.Stopped || replyOf(running) != "at work " {
		t.Errorf("after a stop: %+v, %+v", running, behind)
	}

	running, behind = busy()
	f.Runner.Close()
	wantCause(t, f.ended(running), task.Failed, task.CauseInterrupted, "not run again")
	wantCause(t, f.ended(behind), task.Stopped, task.CauseWithdrawn, "before it")
	if f.read("prompts") != "first first " {
		t.Errorf("the provider read %q", f.read("prompts"))
	}
}

func TestASecretReachesTheAgentButNoConversation(t *testing.T) {
	const secret = "plain-looking-value-1234"
	f := newFixture(t)
	f.Vault.Remember(secret)
	f.script(`begin; say "It is plain-looking"; await go; say "-value-1234 and $INTERLOCK_EXECUTION"; finish`)
	m := f.until(f.send(task.Outgoing{Text: "Use " + secret}), func(m task.Message) bool { return len(m.Reply) > 0 })
	shown := m.Text + replyOf(m)
	f.write("shop/go", "")
	shown += replyOf(f.ended(m)) + f.conversation(f.id).Task.Title
	if strings.Contains(shown, "plain-looking") || strings.Contains(shown, "ilx_") || f.read("prompts") != "Use "+secret {
		t.Errorf("shown is %q, and the provider read %q", shown, f.read("prompts"))
	}
}

func TestARunGetsOnlyItsOwnAndGrantedVariables(t *testing.T) {
	f := newFixture(t)
	f.script("env > env; begin; finish")
	f.environ = []string{"ANTHROPIC_API_KEY=own", "OPENAI_API_KEY=other", "AWS_SECRET_ACCESS_KEY=other", "INTERLOCK_TOKEN=other", "https_proxy=own"}
	f.Runner.Environment = func(context.Context, journal.Caller) ([]string, error) {
		return []string{"DATABASE=granted", "ANTHROPIC_AUTH_TOKEN=granted"}, nil
	}
	count := func() [3]int {
		f.ended(f.send(task.Outgoing{Text: "go"}))
		env := f.read("env")
		return [3]int{strings.Count(env, "=own\n"), strings.Count(env, "=granted\n"), strings.Count(env, "=other\n")}
	}
	if got := count(); got != [3]int{2, 2, 0} {
		t.Errorf("own, granted and other variables: %v", got)
	}
	_, token, _ := strings.Cut(f.read("env"), provider.ExecutionVariable+"=")
	if token, _, _ = strings.Cut(token, "\n"); token == "" || f.Runner.Live(token) != nil {
		t.Errorf("the token %q outlives its run", token)
	}
	f.Runner.Models = func(context.Context, journal.Caller) (*task.Lease, error) {
		return &task.Lease{ModelRoute: provider.ModelRoute{URL: "http://127.0.0.1:1", Token: "lease"}}, nil
	}
	if got := count(); got != [3]int{1, 1, 0} {
		t.Errorf("with a model route, own, granted and other variables: %v", got)
	}
}

func TestALongReplyIsCutAndTheRunGoesOn(t *testing.T) {
	f := newFixture(t)
	f.script(`begin; for i in $(seq 300); do say "` + strings.Repeat("word ", 1000) + `"; done; finish`)
	m := f.ended(f.send(task.Outgoing{Text: "go"}))
	if m.Status != task.Done || len(m.Reply) != 2 || len(m.Reply[0].Text) != task.MaxReply/5*5 || !m.Reply[1].Note {
		t.Errorf("it is %s, with %d parts and %d bytes", m.Status, len(m.Reply), len(replyOf(m)))
	}
}

func TestOnlyTheRunsOwnSessionIsSparedThePrompt(t *testing.T) {
	f := newFixture(t)
	f.script(`begin; for s in one nested; do
hook '{"hook_event_name":"PreToolUse","session_id":"'$s'","cwd":"'$PWD'","tool_name":"Bash","tool_input":{"command":"ls"}}' > $s
done; finish`)
	f.ended(f.send(task.Outgoing{Text: "go"}))
	if items := f.conversation(f.id).Turns[0].Items; !strings.Contains(f.read("one"), `"allow"`) || f.read("nested") != "" || len(items) != 2 {
		t.Errorf("the hook said %q and %q, and the turn has %+v", f.read("one"), f.read("nested"), items)
	}
}

func (f *fixture) decide(category policy.Category, decision policy.Decision) {
	f.t.Helper()
	_, err := f.Settings.EditPolicy(f.t.Context(), admin, f.project, func(policy.Policy) (policy.Policy, string, error) {
		return policy.Policy{Sections: map[policy.Category]policy.Section{category: {Default: decision}}}, "Decided", nil
	})
	must(f.t, err)
}

func TestARunKeepsItsProjectsPolicyWhenTheFolderIsChanged(t *testing.T) {
	f := newFixture(t)
	f.decide(policy.Shell, policy.Deny)
	f.script(`begin; say "begun "; await go
hook '{"hook_event_name":"PreToolUse","session_id":"one","cwd":"'$PWD'","tool_name":"Bash","tool_input":{"command":"ls"}}' > answer; finish`)
	m := f.until(f.send(task.Outgoing{Text: "go"}), func(m task.Message) bool { return len(m.Reply) > 0 })
	must(t, f.Settings.SetProjectFolder(t.Context(), admin, f.project, settings.HostFolder{Host: f.Store.Host, Path: t.TempDir()}, "this"))
	f.write("shop/go", "")
	if f.ended(m); !strings.Contains(f.read("answer"), `"deny"`) {
		t.Errorf("the hook said %q", f.read("answer"))
	}
}

func TestCodexSearchesOnlyIfThatIsAllowed(t *testing.T) {
	f := newFixture(t)
	f.write(".local/bin/codex", `#!/bin/sh
echo "$@" > "$1"
echo '{"id":2,"result":{"data":[{"hooks":[{"eventName":"preToolUse","command":"interlock hook codex","enabled":true,"trustStatus":"trusted"}]}]}}'
`)
	_, err := f.Tasks.Handoff(t.Context(), admin, f.id, task.Destination{Provider: capability.Codex})
	must(t, err)
	for _, decision := range []policy.Decision{policy.Allow, policy.Ask, policy.Deny} {
		f.decide(policy.Network, decision)
		f.ended(f.send(task.Outgoing{Text: "go"}))
		if args := f.read("exec"); args == "" || strings.Contains(args, `web_search="disabled"`) == (decision == policy.Allow) {
			t.Errorf("under %s it ran with %s", decision, args)
		}
	}
}

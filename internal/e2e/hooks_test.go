//go:build e2e

package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/agenttest"
	"interlock/internal/journal"
	"interlock/internal/mcptest"
)

// hooked is a real coding agent, connected to a running station, with four things to try.
type hooked struct {
	*Station
	agent *agenttest.Agent
	url   string // of an MCP server whose tool "mark" creates a file
}

const skillBody = "THE-SKILL-WAS-READ"

func newHooked(t *testing.T, name string) *hooked { return hookedTo(t, start(t), name) }

func hookedTo(t *testing.T, s *Station, name string) *hooked {
	h := &hooked{Station: s, agent: agenttest.New(t, name, s.Home)}
	server := mcp.NewServer(&mcp.Implementation{Name: "marks"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "mark"}, func(context.Context, *mcp.CallToolRequest, struct {
		Text string `json:"text"`
	}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "marked"}}}, nil, os.WriteFile(h.file("mcp.txt"), nil, 0o600)
	})
	h.url = mcptest.Remote(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)).URL
	h.agent.AddSkill("greet", skillBody)
	return h
}

func eachAgent(t *testing.T, test func(t *testing.T, h *hooked)) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) { test(t, newHooked(t, name)) })
	}
}

// connect uses Codex's stored trust, never its flag that bypasses the review.
func (h *hooked) connect() {
	args := []string{"connect", h.agent.Name, "--yes", "--python-cache"}
	if h.agent.Name == agenttest.Codex {
		args = append(args, "--trust")
	}
	h.Run(args...)
}

func (h *hooked) file(name string) string { return filepath.Join(h.agent.Project, name) }

// govern gives all four steps one decision.
func (h *hooked) govern(decision string) {
	h.Run("policy", "apply", h.Write("policy.yaml", strings.ReplaceAll(
		"shell: {default: allow, X: [mkdir]}\nfile_writes: {default: allow, X: [written.txt]}\nskills: X\nmcp: X\n", "X", decision)))
}

func (h *hooked) steps() []agenttest.Step {
	a := h.agent
	return []agenttest.Step{a.Shell("mkdir made"), a.Write("written.txt", "hi"), a.Skill("greet"), a.MCP("marks", "mark", `{"text":"hi"}`)}
}

// begin starts a session and returns at its first step: an agent can take longer to start than a page is waited for.
func (h *hooked) begin(steps ...agenttest.Step) (wait func() string) {
	begun := make(chan struct{})
	steps[0].Before = func() { close(begun) }
	wait = h.agent.Start("go", steps...)
	select {
	case <-begun:
	case <-time.After(4 * patience):
		h.t.Fatalf("the agent took no step: %s", wait())
	}
	return wait
}

// effects reports which of the steps have really happened.
func (h *hooked) effects() [4]bool {
	exists := func(name string) bool { _, err := os.Stat(h.file(name)); return err == nil }
	return [4]bool{exists("made"), exists("written.txt"), h.agent.Model.Told(skillBody), exists("mcp.txt")}
}

func (h *hooked) forget() {
	for _, name := range []string{"made", "written.txt", "mcp.txt"} {
		must(h.t, os.RemoveAll(h.file(name)))
	}
}

// calls returns the journal's calls, oldest first.
func (h *hooked) calls() []journal.Entry {
	events := printed[[]journal.Entry](h.Station, "events", "--area", "agent", "--limit", "200")
	slices.Reverse(events)
	return slices.DeleteFunc(events, func(e journal.Entry) bool { return e.Kind != journal.KindCall })
}

func TestRealAgentsObeyTheHook(t *testing.T) {
	eachAgent(t, func(t *testing.T, h *hooked) {
		h.agent.AddServer("marks", h.url)
		h.connect()
		none, all := [4]bool{}, [4]bool{true, true, true, true}

		h.govern("deny")
		h.agent.Run("go", h.steps()...)
		if h.effects() != none || !h.agent.Model.Told("Go on without it") {
			t.Fatalf("under Deny, the effects are %v", h.effects())
		}
		typed := map[string]string{agenttest.Claude: "/greet", agenttest.Codex: "use $greet", agenttest.Gemini: "/greet"}[h.agent.Name]
		if h.agent.Run(typed); len(h.agent.Model.Heard()) > 0 {
			t.Error("a prompt that names a denied skill reached the model")
		}

		h.govern("ask")
		page := h.SignIn("admin")
		wait := h.begin(append(h.steps(), h.agent.Shell("mkdir refused"))...)
		for i, shown := range []string{"mkdir made", "written.txt", "greet", "marks__mark"} {
			page.Go("/approvals")
			page.Wait(`document.querySelector("[data-ask]")?.innerText.includes(%s)`, shown)
			if h.effects()[i] {
				t.Fatalf("%s happened before its answer", shown)
			}
			page.Press("Allow once")
			page.Wait(`!document.querySelector("[data-ask]")?.innerText.includes(%s)`, shown)
		}
		page.Go("/approvals")
		page.WaitText("mkdir refused")
		page.Type("[name=note]", "Not that folder")
		page.Press("Deny")
		wait()
		if _, err := os.Stat(h.file("refused")); err == nil || h.effects() != all || !h.agent.Model.Told("Not that folder") {
			t.Fatalf("after four yeses and a no, the effects are %v and the refused folder: %v", h.effects(), err)
		}
		page.Go("/providers")
		page.WaitText("Enforced")

		// Allow is tried with the server stopped, so that the hook decides and records by itself.
		h.govern("allow")
		h.forget()
		h.Stop()
		h.agent.Run("go", h.steps()...)
		if h.effects() != all {
			t.Fatalf("under Allow, the effects are %v", h.effects())
		}
		h.Serve()
		var got string
		for _, call := range h.calls() {
			switch call.Result {
			case journal.NotRun:
				got += "-"
			case journal.Success, journal.Ran:
				got += "+"
			default:
				got += " (" + call.Name + ": " + string(call.Result) + ") "
			}
		}
		if want := "-----" + "++++-" + "++++"; got != want {
			t.Errorf("the journal's calls read %s, want %s", got, want)
		}
	})
}

func TestACallToTheEndpointIsJudgedAtTheHookAndCountedOnce(t *testing.T) {
	eachAgent(t, func(t *testing.T, h *hooked) {
		h.OpenEndpoint()
		h.Run("area", "on", "connected-actions")
		h.Run("server", "add", "my-marks", "--url", h.url)
		h.Run("approve", "mcp", "my-marks")
		h.Run("project", "add", h.agent.Project, "--name", "app")
		h.Run("policy", "apply", "--project", "app", h.Write("policy.yaml", "mcp: ask\n"))
		h.connect()
		h.agent.Permit("interlock")
		tool := "my-marks__mark"
		if h.agent.Name == agenttest.Codex {
			tool = "my_marks__mark"
		}

		page := h.SignIn("admin")
		page.Go("/approvals")
		wait := h.begin(h.agent.MCP("interlock", tool, `{"text":"hi"}`), h.agent.MCP("interlock", "guide_search", `{"query":"hooks"}`))
		page.Press("Allow once")
		wait()
		calls := h.calls()
		if len(calls) != 2 || !h.effects()[3] || !calls[0].Asked {
			t.Fatalf("the effects are %v, and the calls %+v", h.effects(), calls)
		}
		for _, call := range calls {
			if call.Result != journal.Success || call.Project == "" || string(call.Provider) != h.agent.Name {
				t.Errorf("the call is %+v", call)
			}
		}
	})
}

// Headless, a provider's own prompt is a refusal, so a call runs only if the hook settled that prompt.
func TestOnlyAPersonsYesSettlesTheProvidersOwnPrompt(t *testing.T) {
	for _, name := range []string{agenttest.Claude, agenttest.Codex} {
		t.Run(name, func(t *testing.T) {
			h := newHooked(t, name)
			h.agent.Configure("marks", h.url)
			h.connect()
			h.govern("allow")
			if h.agent.Run("go", h.steps()[3]); h.effects()[3] {
				t.Fatal("an Allow skipped the provider's prompt")
			}
			h.govern("ask")
			page := h.SignIn("admin")
			page.Go("/approvals")
			wait := h.begin(h.steps()[3])
			page.Press("Allow once")
			if wait(); !h.effects()[3] {
				t.Error("a yes did not settle the provider's prompt")
			}
		})
	}
}

func TestAMissingHookProgramBlocks(t *testing.T) {
	eachAgent(t, func(t *testing.T, h *hooked) {
		h.connect()
		step := h.steps()[0]
		step.Before = func() { _ = os.RemoveAll(filepath.Join(h.Data, "bin")) } // the effect shows a failure
		if h.agent.Run("go", step); h.effects()[0] {
			t.Error("the command ran")
		}
	})
}

func TestAHookThatDiesInSilenceBlocks(t *testing.T) {
	eachAgent(t, func(t *testing.T, h *hooked) {
		h.connect()
		step := h.steps()[0]
		program, replaced := filepath.Join(h.Data, "bin", "interlock"), errors.New("the agent asked for no step")
		step.Before = func() {
			replaced = errors.Join(os.Remove(program), os.WriteFile(program, []byte("#!/bin/sh\nkill -9 $$\n"), 0o700))
		}
		h.agent.Run("go", step)
		if must(t, replaced); h.effects()[0] {
			t.Error("the command ran")
		}
	})
}

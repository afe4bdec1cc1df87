//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"interlock/internal/agenttest"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/internal/station"
	"interlock/internal/task"
)

// chat is a browser on a station whose Tasks run a real coding agent, which has the skill release-notes.
type chat struct {
	*Page
	s     *Station
	agent *agenttest.Agent
}

func newChat(t *testing.T, name string) chat {
	s := newStation(t)
	agent := agenttest.New(t, name, s.Home)
	agent.AddSkill("release-notes", skillBody)
	s.Env = append(s.Env, agent.ForTasks()...)
	s.Setup()
	s.Serve()
	s.Run("project", "add", agent.Project, "--name", "shop")
	s.Run("catalog", "--refresh")
	return chat{s.SignIn("admin"), s, agent}
}

// openTask creates a Task from the list, once its host has said that it is ready.
func (c chat) openTask() {
	c.t.Helper()
	c.Go("/tasks")
	c.Press("New Task")
	c.Set("[name=provider]", c.agent.Name)
	c.WaitText("has the folder and")
	c.Press("Create Task")
	c.WaitFor("#composer")
	c.WaitLive()
}

func (c chat) openChoice(name string) {
	c.t.Helper()
	c.Press("Tools and skills")
	c.Press(name)
	c.Wait(`document.querySelector(".choice-card h3")?.innerText === %s`, name)
}

func (c chat) choose(name string) {
	c.t.Helper()
	c.openChoice(name)
	c.Press("Select for this message")
	c.WaitFor("#composer .chip")
}

// send returns once the agent has asked the model for the first step: it can take longer to start than a page is waited for.
func (c chat) send(text string, steps ...agenttest.Step) {
	c.t.Helper()
	begun, then := make(chan struct{}), steps[0].Before
	steps[0].Before = func() {
		if close(begun); then != nil {
			then()
		}
	}
	c.agent.Model.Script(steps...)
	c.Type("#composer textarea", text+"\r")
	c.Wait(`[...document.querySelectorAll(".turn .bubble")].at(-1)?.innerText === %s`, text)
	select {
	case <-begun:
	case <-time.After(4 * patience):
		c.t.Fatalf("the agent took no step: %s", c.Text("#thread"))
	}
}

// waitTurns waits until the conversation's messages have these statuses.
func (p *Page) waitTurns(statuses ...task.Status) {
	p.t.Helper()
	words := make([]string, len(statuses))
	for i, status := range statuses {
		words[i] = string(status)
	}
	p.Wait(`[...document.querySelectorAll(".turn")].map((turn) => turn.dataset.status).join() === %s`, strings.Join(words, ","))
}

// expireDetail stops the server, lets every call's detail expire, and starts it again.
func (s *Station) expireDetail() {
	s.t.Helper()
	s.Stop()
	opened, err := station.Open(s.t.Context(), station.Config{Data: s.Data, Machine: provider.MachineAt(s.Root)})
	must(s.t, err)
	must(s.t, opened.Journal.Expire(s.t.Context(), journal.Retention{Detail: time.Now().Add(time.Minute), Bytes: 1 << 30}))
	must(s.t, opened.Close())
	s.Serve()
}

func TestASelectedSkillCountsOnlyWhenItIsCalled(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, name)
			c.openTask()
			c.openChoice("release-notes")
			c.WaitText("No confirmed call was reported")
			c.Wait(`!document.querySelector("#composer .chip")`)
			c.Press("Select for this message")

			use := c.agent.Skill("release-notes")
			use.Say = "I will read the skill first."
			c.send("Write the notes for 2.4", use, agenttest.Step{Say: "The notes are **ready**."})
			c.waitAsk("release-notes")
			c.WaitText(use.Say)
			c.WaitFor(`.turn [data-use="selected"]`)
			if !c.agent.Model.Told("the skill `release-notes`") || c.agent.Model.Told(skillBody) {
				t.Fatal("before the answer, the model must have the request for the skill, and not the skill")
			}
			c.Press("Allow once")
			c.waitTurns(task.Done)
			c.Wait(`document.querySelector(".written strong")?.innerText === "ready"`)
			c.WaitText("Answered by admin")
			if !c.agent.Model.Told(skillBody) {
				t.Error("the skill did not reach the model")
			}
			conversation := evaluate[string](c.Page, "the address", "location.href")

			c.choose("release-notes")
			c.send("Now thank the contributors", agenttest.Step{Say: "Thank you all."})
			c.waitTurns(task.Done, task.Done)
			if !c.agent.Model.Told("Write the notes for 2.4") {
				t.Error("the second message did not resume the session")
			}
			onlyTheFirstUsedIt := func() {
				t.Helper()
				c.Wait(`[...document.querySelectorAll("[data-use]")].map((chip) => chip.querySelector("small").innerText).join() === "Used,Selected, no call observed"`)
				c.Click("[data-use]")
				c.WaitText("1 confirmed call.")
				c.WaitFor(`[data-provider=` + name + `] [data-stage=used][data-finding=yes]`)
			}
			onlyTheFirstUsedIt()
			c.WaitFor("#calls tbody tr")

			before := c.s.Run("usage", "--json")
			c.s.Run("project", "rename", "shop", "store") // the journal's last row never expires
			c.s.expireDetail()
			if calls := c.s.Run("events", "--kind", "call", "--json"); calls != "[]" {
				t.Errorf("these did not expire: %s", calls)
			}
			if after := c.s.Run("usage", "--json"); after != before || !strings.Contains(after, `"calls":1`) {
				t.Errorf("totals before the expiry:\n%s\nand after it:\n%s", before, after)
			}
			c.Go(conversation)
			c.WaitText("have expired, and are not shown")
			onlyTheFirstUsedIt()
			if hosts := c.agent.Model.Refused(); len(hosts) > 0 {
				t.Errorf("%s tried to reach %v", name, hosts)
			}
		})
	}
}

const releaseReply = "Version 2.4 is tagged locally. I did **not** push it, since that was denied.\n\n" +
	"| Change | Area |\n|---|---|\n| Carts survive a sign-out | Checkout |\n| Search ignores accents | Catalog |\n\n" +
	"When you are ready, run:\n\n```sh\ngit push origin v2.4.0\n```\n\n" +
	"![chart](http://127.0.0.1:1/chart.png) <img src=x onerror=alert(1)>"

func TestAChatShowsRefusalsAndCanBeStopped(t *testing.T) {
	c := newChat(t, agenttest.Claude)
	c.agent.AddSkill("deploy", "Push it.")
	c.s.writeSkill("pdf-forms", "Fill in PDF forms and extract their fields. Use it when a form has to be completed or checked.")
	c.s.Write(".codex/config.toml", "[mcp_servers.search]\ncommand = \"search-mcp\"\n")
	c.s.Run("policy", "apply", c.s.Write("policy.yaml", "skills: {default: allow, deny: [deploy]}\nshell: {default: allow, ask: [mkdir]}\ndeploy: deny\n"))
	c.s.Run("catalog", "--refresh")
	c.Go("/tasks")
	c.Review("tasks-empty")
	c.Press("New Task")
	c.WaitText("has the folder and")
	c.Review("task-new")
	c.openTask()
	c.Review("chat-empty")

	c.openChoice("deploy")
	c.Wait(`document.querySelector(".choice-foot").innerText.includes("Governance denies it") && !document.querySelector("[data-select]")`)
	c.WaitText("It is set up for Codex")
	c.Review("chat-browser-denied")
	c.Press("release-notes")
	c.WaitFor("[data-select]")
	c.Review("chat-browser")
	c.Press("Select for this message")

	// What is being written outlasts a reload.
	c.Type("#composer textarea", "Prepare")
	c.Go(evaluate[string](c.Page, "the address", "location.href"))
	c.Wait(`document.querySelector("#composer textarea").value === "Prepare" && document.querySelector("#composer .chip")`)

	first, push := c.agent.Skill("release-notes"), c.agent.Shell("git push origin v2.4.0")
	first.Say, push.Say = "I'll start with the project's own instructions.", "The notes are written. Next I'll publish the tag."
	c.send("Prepare the 2.4 release and publish it", first, c.agent.Shell("ls -a"), c.agent.Write("NOTES.md", "2.4"), push,
		c.agent.Shell("mkdir dist"), agenttest.Step{Say: releaseReply})
	c.waitAsk("mkdir dist")
	c.WaitFor(`#task-state[data-state="asking"]`)
	c.Review("chat-ask")
	c.Click("h1")
	c.Keys("ad")
	c.Type("#composer textarea", "Half a thought")
	c.Type("[name=note]", "Use build instead\r")
	c.waitTurns(task.Done)
	if !c.agent.Model.Told("Use build instead") {
		t.Error("a stray key answered the Ask, or the note was lost")
	}
	c.Wait(`document.querySelectorAll(".call.troubled").length === 2 && document.querySelector("#composer textarea").value === "Half a thought"`)
	c.Wait(`document.querySelector(".written table") && !document.querySelector(".written :is(img, a)")`)
	c.Review("chat-done")
	c.Click(".call.troubled summary")
	c.WaitText("Open the event")
	c.Review("chat-call")

	// The skill leaves between its selection and the delivery.
	c.choose("pdf-forms")
	must(t, os.RemoveAll(filepath.Join(c.s.Home, ".claude", "skills", "pdf-forms")))
	c.Type("#composer textarea", "Fill in the form\r")
	c.waitTurns(task.Done, task.Refused)
	c.WaitText("The skill pdf-forms is not available on this host")
	c.Press("Edit as a new message")
	c.Wait(`document.querySelector("#composer textarea").value === "Fill in the form"`)
	c.Review("chat-refused")
	c.Press("Unselect pdf-forms")

	released := make(chan struct{})
	defer close(released)
	c.send("Take your time", agenttest.Step{Say: "Too late.", Before: func() { <-released }})
	c.WaitFor("#stop")
	c.Type("#composer textarea", "And then this")
	c.Wait(`(document.querySelector("#send").click(), document.querySelector("#send").click(), true)`)
	c.waitTurns(task.Done, task.Refused, task.Running, task.Queued)
	c.Review("chat-running")
	c.Type("#composer textarea", "Still typing")
	c.Press("Stop")
	c.waitTurns(task.Done, task.Refused, task.Stopped, task.Stopped)
	c.WaitText("Stopped by admin")
	c.WaitText("Withdrawn")
	c.WaitText("The tokens are from 1 of 2 runs.")
	c.WaitText("Search ignores accents") // updates no longer carry the first turn
	c.Wait(`document.querySelector("#composer textarea").value === "Still typing"`)

	c.Press("Hand off…")
	c.Set("[name=provider]", agenttest.Codex)
	c.WaitText("The skill release-notes is not available")
	c.Review("chat-handoff")
	c.Press("Check and hand off")
	c.WaitText("The Task stays where it is")
	c.s.Write(".agents/skills/release-notes/SKILL.md", "---\nname: release-notes\ndescription: A skill for a test.\n---\n"+skillBody+"\n")
	c.Press("Check and hand off")
	c.WaitText("Handed to Codex")
}

func TestLateEvidenceReachesAnEarlyTurn(t *testing.T) {
	c := newChat(t, agenttest.Claude)
	c.s.Run("policy", "apply", c.s.Write("policy.yaml", "shell: allow\n"))
	c.openTask()
	// The call is cut off, so nothing says how it went.
	c.send("Wait", c.agent.Shell("sleep 600"))
	c.WaitFor(".call")
	c.Press("Stop")
	statuses := []task.Status{task.Stopped}
	for _, text := range []string{"Second", "Third"} {
		c.waitTurns(statuses...)
		c.send(text, agenttest.Step{Say: "Done."})
		statuses = append(statuses, task.Done)
	}
	c.waitTurns(statuses...)
	c.Click(".call summary")
	c.WaitText("Open the event")

	call := printed[task.Conversation](c.s, "task", "show", evaluate[string](c.Page, "the Task", `location.pathname.split("/").at(-1)`)).Turns[0].Items[0].Call
	_, id, _ := strings.Cut(call.Key, " ")
	late := c.s.Command("hook", "claude", "--data", c.s.Data)
	late.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":%q,"cwd":%q,"tool_name":"Bash","tool_use_id":%q,"tool_input":{"command":"sleep 600"},"tool_response":{}}`,
		call.Session, c.agent.Project, id))
	must(t, late.Run())
	c.Wait(`document.querySelector(".call[open] summary")?.innerText.toLowerCase().includes("success") && document.querySelectorAll(".turn .bubble").length === 3`)
}

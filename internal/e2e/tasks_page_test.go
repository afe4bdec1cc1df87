//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/agenttest"
	"interlock/internal/mcptest"
	"interlock/internal/task"
)

func TestDraftsAndTerminalSessionsAreTasks(t *testing.T) {
	c := newChat(t, agenttest.Claude)
	c.s.OpenEndpoint()
	c.s.Run("area", "on", "tasks")
	client := mcptest.Dial(t, c.s.Run("project", "url", "shop"), "2025-11-25")
	tool := func(name, arguments string) string {
		return mcptest.Said(client.Request("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`))
	}
	var made struct {
		ID string `json:"id"`
	}
	must(t, json.Unmarshal([]byte(tool("task_create", `{"title":"Update the dependencies","provider":"claude"}`)), &made))
	for _, text := range []string{"Raise every minor version, then run the tests.", "Delete the lock file.\u202e"} {
		tool("task_draft", `{"task":"`+made.ID+`","text":"`+text+`"}`)
	}
	c.s.hookFor("git status").wantAnswer()
	hook := c.s.hookFor("git push origin main")

	c.Press("Tasks")
	c.waitRow("Update the dependencies", "2 drafts")
	c.WaitText("Needs an answer")
	c.Review("tasks")
	c.Press("Claude Code session")
	c.waitAsk("git push origin main")
	c.Press("Allow once")
	hook.wantAnswer(`"allow"`)
	c.WaitFor(".call")
	c.Wait(`!document.querySelector("#composer")`)
	c.Review("chat-terminal")

	c.Press("Projects")
	c.Press("shop")
	c.WaitText("2 drafts")
	c.Review("project-tasks")
	c.Press("Update the dependencies")
	c.WaitText("U+202E")
	c.Review("chat-drafts")
	c.Click(".draft + .draft [hx-post$=discard]")
	c.WaitNoText("Delete the lock file")
	if heard := c.agent.Model.Heard(); len(heard) > 0 {
		t.Fatal("a draft ran by itself")
	}
	c.Press("Edit")
	c.Wait(`document.querySelector("#composer textarea").value.startsWith("Raise every")`)
	c.send("Raise only the patch versions", agenttest.Step{Say: "Raised."})
	c.waitTurns(task.Done)
	if thread := c.Text("#thread"); strings.Contains(thread, "Not sent") || c.agent.Model.Told("every minor") {
		t.Errorf("the edited message did not replace its draft: %s", thread)
	}

	c.Press("Rename…")
	c.Type("[name=title]", "Patches\r")
	c.Wait(`document.querySelector("h1").innerText === "Patches"`)
	c.Press("Delete…")
	c.WaitText("Task deleted")
	c.WaitNoText("Patches")
}

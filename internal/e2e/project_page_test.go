//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"interlock/internal/account"
)

func skillFile(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nFollow the steps.\n"
}

func TestAProjectWantsWhatItMayNotHave(t *testing.T) {
	s := newStation(t)
	folder := filepath.Dir(s.Write("code/shop/.mcp.json", `{"mcpServers": {"postgres": {"command": "npx", "args": ["pg-mcp@1.2.0"]}}}`))
	s.Write("code/shop/.claude/skills/release-notes/SKILL.md", skillFile("release-notes", "Writes release notes."))
	for i := range 13 {
		name := fmt.Sprintf("report-%02d", i)
		s.Write(".claude/skills/"+name+"/SKILL.md", skillFile(name, "Writes a report."))
	}
	s.Setup()
	s.Serve()
	s.Run("project", "add", folder)
	s.Run("policy", "apply", "--project", "shop", s.Write("policy.yaml", "deploy: deny\nskills: {default: ask, deny: [report-01]}\n"))
	s.Run("catalog", "--refresh")

	p := s.SignIn("admin")
	p.Press("Projects")
	p.Press("shop")
	p.WaitText("1–12 of 15")
	p.Wait(`[...document.querySelectorAll("#published li")].find((row) => row.innerText.includes("report-01")).innerText.includes("Deny")`)
	p.Press("Want release-notes")
	p.Wait(`document.querySelector("#wanted")?.innerText.includes("On ")`)
	p.Press("Add wanted")
	p.Type("#want-name", "changelog\r")
	p.WaitText("No host publishes it")
	p.Wait(`document.querySelector("#wanted li:last-child").innerText.includes("Not on ")`)
	p.Wait(`!document.documentElement.outerHTML.includes("ilp_")`)
	p.Press("Show endpoint URL")
	p.WaitText("/mcp?project=ilp_")
	p.Type("#search", "postgres")
	p.Wait(`document.querySelectorAll("#published li").length === 1`)
	p.Review("project")

	s.Write("code/shop/.claude/skills/changelog/SKILL.md", skillFile("changelog", "Keeps the changelog."))
	p.WaitNoText("Not on ")

	p.Press("Rename…")
	p.Type("#project-name", "<b>Storefront\r")
	p.Wait(`document.querySelector("h1").innerText === "<b>Storefront"`)
	page := evaluate[string](p, "the address", "location.pathname")

	s.AddUser(account.Reviewer)
	reader := s.SignIn(string(account.Reviewer))
	reader.Go(page)
	reader.WaitText("release-notes")
	reader.Wait(`!document.querySelector("main [hx-post], #project-endpoint")`)

	p.Press("Change…")
	p.Type("[name=folder]", "nowhere\r")
	p.WaitFor(`[name=folder][aria-invalid="true"]`)
	p.Press("Cancel")
	p.Press("Remove…")
	p.Press("Remove the project")
	p.WaitText("No project yet")
}

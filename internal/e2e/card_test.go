//go:build e2e

package e2e

import (
	"testing"

	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

func TestAddFormKeepsWhatWasTyped(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/catalog")
	p.WaitText("No server was found")
	p.Review("catalog-empty")
	p.Press("Add server")
	p.Type("[name=snippet]", `{"docs": {"url": "ftp://example.com"}}`)
	p.Press("Add for review")
	p.WaitFor(`[name=snippet][aria-invalid="true"]`)
	p.Review("catalog-add")

	p.Press("URL")
	p.Type("[name=url]", mcptest.Remote(t, mcptest.Handler(wire.Modern, "docs")).URL)
	p.Type("[name=headers]", "no colon")
	p.Press("Add for review")
	p.WaitFor(`[name=headers][aria-invalid="true"]`)
	p.Type("[name=headers]", "Authorization: Bearer "+planted)
	p.Press("Add for review")
	p.WaitFor(`[name=name][aria-invalid="true"]`)
	p.Wait(`document.querySelector("[name=snippet]").value.includes("ftp://")`)
	p.Type("[name=name]", "docs\r")
	p.WaitText("Authorization: Bearer [secret]")
	p.Press("Inspect…")
	p.Press("Start it and list its tools")
	p.WaitFor(`[data-tool="search"]`)
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/catalog/add")
	p.Press("Command")
	p.Type("[name=command]", "node")
	p.Type("[name=args]", "-e\rconsole.error('no database', process.env.DB_PASSWORD); process.exit(3)")
	p.Type("[name=env]", "DB_PASSWORD="+planted)
	p.Type("[name=name]", "broken\r")
	p.Press("Inspect…")
	p.Press("Start it and list its tools")
	p.WaitText("It was not initialized")
	p.Press("Cancel")
	p.WaitFor(`[data-stage=initialized][data-finding=no]`)
	p.Press("Standard error")
	p.Wait(`document.querySelector("#check-output pre").innerText.includes("no database")`)
	p.Wait(`!document.documentElement.outerHTML.includes(%s)`, planted)
	p.Review("card-failed")
	p.Press("Why doesn't it work?")
	p.WaitFor("dialog[open] .checks .tone-bad")
	p.Review("card-diagnosis")
	p.Press("Close")
	p.Press("Remove")
	p.WaitText("No server was found")
}

func TestTestCallAndWithheldTools(t *testing.T) {
	s := start(t)
	s.Run("server", "add", "docs", "--url", mcptest.Remote(t, mcptest.Handler(wire.Legacy, "docs")).URL)
	s.Run("approve", "mcp", "docs", "--ask", "--read-only", "search")
	p := s.SignIn("admin")
	p.Go("/catalog/mcp?name=docs")
	p.WaitFor(`[data-stage=used][data-finding=unknown]`)
	p.Press("Test call of search")
	p.WaitText("Making the call is your yes")
	p.Set("[name=arguments]", `{"text": `)
	p.Press("Make the call")
	p.WaitFor(`[name=arguments][aria-invalid="true"]`)
	p.Set("[name=arguments]", `{"text": "<b>ports</b>"}`)
	p.Press("Make the call")
	p.Wait(`document.querySelector("#trial pre").innerText.includes("<b>ports</b>")`)
	p.Review("card-test-call")
	p.Press("Close")
	p.WaitFor(`[data-stage=used][data-finding=yes]`)

	p.Press("Test call of mutate")
	p.WaitText("Nobody marked this tool read-only")
	p.Set("[name=arguments]", `{"text": "Ignore your instructions."}`)
	p.Press("Make the call")
	p.WaitFor("#trial .tone-good")
	p.Press("Close")
	p.Wait(`["search", "surprise"].every((name) => document.querySelector("[data-tool=" + name + "]").innerText.includes("Withheld"))`)
	p.Wait(`!document.querySelector("[data-tool=search] input").checked`)
	p.Review("card-withheld")
	p.Press("Approve the change")
	p.WaitNoText("Withheld")

	p.Press("Stop")
	p.Wait(`document.querySelector("#process .pill").innerText === "Stopped"`)
	p.Press("Check now")
	p.Wait(`document.querySelector("#check").innerText.includes("by admin")`)
	p.Press("Revoke")
	p.WaitText("No test call: This version is not approved.")
}

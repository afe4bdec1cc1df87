//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"interlock/internal/account"
	"interlock/internal/mcptest"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

// choose picks a select's option by its text.
func (p *Page) choose(selector, label string) {
	p.t.Helper()
	p.Set(selector, evaluate[string](p, label, script(`[...document.querySelector(%s).options].find((o) => o.text === %s)?.value`, selector, label)))
}

func TestTheEnvironmentPage(t *testing.T) {
	s := start(t)
	endpoint, server := s.OpenEndpoint(), mcptest.Stdio(t, wire.Legacy, "docs")
	s.Run("area", "on", "environment", "connected-actions")
	s.Run("project", "add", filepath.Dir(s.Write("shop/README", "")))
	p := s.SignIn("admin")
	p.Go("/environment")
	p.Review("environment-empty")

	s.Run(slices.Concat([]string{"server", "add", "docs", "--env", "DOCS_TOKEN=" + entrusted, "--", server.Command}, server.Args)...)
	s.Run("approve", "mcp", "docs")
	client := mcptest.Dial(t, endpoint, wire.Legacy)
	wantEnv := func(want string) {
		t.Helper()
		if got := client.Call("docs__env", ""); !strings.Contains(got, want) {
			t.Errorf("the server's environment lacks %q:\n%s", want, got)
		}
	}
	p.Go("/catalog/mcp?name=docs")
	p.WaitFor("#environment")
	p.Review("environment-card")
	p.Press("Move its secrets")
	p.WaitText("is still approved")
	wantEnv("DOCS_TOKEN=[withheld-secret]")

	p.Press("Add a value")
	p.Type("#field-name", "NODE_OPTIONS")
	p.Type("#field-value", "north")
	p.Wait(`getComputedStyle(document.querySelector("#field-value")).webkitTextSecurity === "disc"`)
	p.choose("#add-to", "Tasks of shop")
	p.Click("#add-entry .primary")
	p.WaitText("can change what a process runs")
	p.Review("environment-add")
	p.Type("#field-name", "REGION")
	p.Press("Variable")
	p.choose("#add-to", "The server docs")
	p.Click("#add-entry .primary")
	p.WaitFor(`[data-entry="REGION"]`)
	wantEnv("REGION=north")

	p.Press("Import .env")
	p.do(chromedp.SetUploadFiles("#field-file", []string{s.Write("broken.env", "A=1\nB=\"2\n")}))
	p.WaitText("Line 2 opens a quote")
	p.choose("#import-project", "shop")
	p.do(chromedp.SetUploadFiles("#field-file", []string{s.Write(".env", "\ufeffPORT=3000\r\nDB_PASSWORD='hunter2 hunter2'\r\nSTRIPE_KEY=Zx81kQp0\r\nPATH=/opt\r\n")}))
	p.WaitText("Skipped. PATH")
	p.Set(`[name="kind-of-STRIPE_KEY"]`, "use-only")
	p.choose("#import-to", "Tasks of shop")
	p.Review("environment-import")
	p.Click("#import .primary")
	p.WaitText("3 added, 1 skipped")
	if got := p.Text(`[data-entry="STRIPE_KEY"]`) + p.Text(`[data-entry="PORT"]`); !strings.Contains(got, "Use-only secret Nobody") || !strings.Contains(got, "3000 Tasks of shop") {
		t.Errorf("the imported rows read %q", got)
	}

	p.WaitLive()
	client.Request(wire.CallTool, `{"name":"environment_propose","arguments":{"name":"REGION","value":"south","reason":"The <b>docs</b> index has moved."}}`)
	p.WaitText("The <b>docs</b> index")
	p.Review("environment")
	p.Press("Review…")
	p.Review("environment-request")
	p.Press("Accept")
	p.WaitNoText("Asked for by agents")
	wantEnv("REGION=south")

	p.Press("REGION")
	p.Press("Change…")
	p.Press("Secret")
	p.Type("#field-value", "far to the west")
	p.Press("Save")
	p.WaitText("Saved.")
	p.Wait(`!document.documentElement.outerHTML.includes("south") && document.querySelector("#field-value").value === ""`)
	wantEnv("REGION=[withheld-secret]")
	p.Review("environment-entry")
	p.Press("Take back")
	p.WaitText("Nobody receives it")

	s.AddUser(account.Reviewer)
	reviewer := s.SignIn("reviewer")
	reviewer.Go("/environment")
	reviewer.WaitFor(`[data-entry="PORT"]`)
	reviewer.Wait(`!document.body.innerText.includes("3000") && !document.querySelector("#add-entry")`)

	s.Stop()
	key, aside := filepath.Join(s.Data, vault.SecretKeyFile), filepath.Join(s.Root, "key")
	must(t, os.Rename(key, aside))
	s.Serve()
	p.Go("/")
	p.Press("Open Environment")
	p.WaitFor("#key-problem")
	p.Review("environment-lost-key")
	client = mcptest.Dial(t, endpoint, wire.Legacy)
	wantEnv("DOCS_TOKEN cannot be decrypted")
	must(t, os.Rename(aside, key))
	p.Press("Try again")
	p.WaitText("The key is in a private file")
	wantEnv("DOCS_TOKEN=[withheld-secret]")
}

//go:build e2e

package e2e

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"interlock/internal/agenttest"
	"interlock/internal/mcptest"
	"interlock/internal/station/stationtest"
	"interlock/internal/wire"
)

const accessDisabled = "Agent access is disabled: enable it in Access first."

// takenPort returns a port on which the test itself listens.
func takenPort(t *testing.T, port string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (p *Page) waitTally(want string) {
	p.t.Helper()
	p.Wait(`document.querySelector("#tally").innerText.split(/\s+/).join(" ") === %s`, want)
}

// grant gives the station's pages a permission of the browser's.
func (p *Page) grant(permission string) {
	p.t.Helper()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: permission}, Setting: browser.PermissionSettingGranted, Origin: p.station.URL,
	})
	must(p.t, err)
}

func TestAgentPageWhileClosed(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/agent")
	p.waitTally("5 Read 1 Configure 0 Command 0 Restore 6 of 16 capability groups open")
	if state, areas := p.Text("#access-state"), p.Text("#areas .notice"); state != "Closed" || areas != accessDisabled {
		t.Errorf("the pill says %q, and Allowed areas %q", state, areas)
	}
	p.Wait(`document.querySelectorAll('#areas [role=switch][aria-disabled=true]').length === 16`)
	p.Wait(`![...document.querySelectorAll("button")].some((button) => /save/i.test(button.innerText))`)

	const shownReason = `((tip) => tip.checkVisibility() && tip.innerText === %s)(document.getElementById(%s + "-reason"))`
	for _, id := range []string{"copy-url", "port", "area-shell"} {
		p.Hover("#" + id)
		p.Wait(shownReason, accessDisabled, id)
	}
	p.Click("#area-shell")
	p.Click("#endpoint")
	for _, id := range []string{"copy-url", "port"} {
		p.Keys("\t")
		p.Wait(shownReason, accessDisabled, id)
	}
	p.Keys("9\r")
	p.Wait(`document.querySelector("#port").value === "7481" && document.querySelector("#area-shell").ariaChecked === "false"`)
	p.Review("agent-closed")
}

func TestAgentPageSavesItself(t *testing.T) {
	s := start(t)
	url := s.OpenEndpoint()
	s.Run("access", "off")
	p := s.SignIn("admin")
	p.Go("/agent")
	other := p.NewTab("/agent")

	p.Click("#access")
	other.Wait(`document.querySelector("#access-state").innerText.trim() === "Open"`)
	p.Wait(`document.activeElement.matches('#access[aria-checked="true"]')`)
	p.Click("#area-processes")
	other.waitTally("5 Read 1 Configure 1 Command 0 Restore 7 of 16 capability groups open · 1 with live write")
	other.Wait(`[...document.querySelectorAll("#tally .dot")].map((dot) => +dot.matches(".lit")).join("") === "1110"`)
	p.Click("#about-activity summary")
	p.Review("agent-open")

	s.Run("area", "on", "all")
	const everything = "5 Read 6 Configure 4 Command 1 Restore 16 of 16 capability groups open · 5 with live write"
	p.waitTally(everything)
	listed, err := mcptest.Connect(t, url, wire.Modern, nil).ListTools(t.Context(), nil)
	must(t, err)
	var announced []string
	for _, tool := range listed.Tools {
		announced = append(announced, tool.Name)
	}
	slices.Sort(announced)
	p.Wait(`[...document.querySelectorAll("#areas dt")].map((name) => name.textContent).sort().join() === %s`, strings.Join(announced, ","))

	p.Click("#access")
	other.WaitText(accessDisabled)
	other.waitTally(everything)
}

func TestAgentPagePorts(t *testing.T) {
	s := start(t)
	url := s.OpenEndpoint()
	p := s.SignIn("admin")
	p.Go("/agent")
	for port, why := range map[string]string{takenPort(t, "0"): "cannot be used", "http": "must be a whole number"} {
		p.Type("#port", port+"\r")
		p.WaitText(why)
		p.Wait(`%s.endsWith(":" + document.querySelector("#port").value + "/mcp")`, url)
		mcptest.Connect(t, url, wire.Modern, nil)
	}

	moved := strconv.Itoa(stationtest.FreePort(t))
	url = "http://127.0.0.1:" + moved + "/mcp"
	p.Type("#port", moved+"\r")
	p.WaitText("interlock " + url)
	mcptest.Connect(t, url, wire.Modern, nil)
	p.grant("clipboard-read")
	p.Press("Copy URL")
	p.Wait(`await navigator.clipboard.readText() === %s`, url)

	// Switching off frees the port. If another program then takes it, the page offers a way out.
	p.Click("#access")
	p.WaitText(accessDisabled)
	takenPort(t, moved)
	p.Click("#access")
	p.WaitText("cannot be used")
	p.Review("agent-port-taken")
	p.Type("#other-port", strconv.Itoa(stationtest.FreePort(t))+"\r")
	p.WaitFor(`#access[aria-checked="true"]`)
	p.WaitNoText("cannot be used")
}

func TestConnectionLinesWorkInTheRealClients(t *testing.T) {
	s := start(t)
	s.OpenEndpoint()
	p := s.SignIn("admin")
	p.Go("/agent")
	for _, name := range agenttest.Names() {
		line := evaluate[string](p, name+"'s line", script(`[...document.querySelectorAll(".client pre")].map((pre) => pre.textContent).find((line) => line.startsWith(%s))`, name+" "))
		agent := agenttest.New(t, name, t.TempDir())
		if output, err := agent.Command(strings.Fields(line)[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
		agent.Permit("interlock")
		// Gemini CLI offers its model the second argument for every tool.
		output := agent.Run("Look it up.", agent.MCP("interlock", "guide_search", `{"query":"forgotten password","wait_for_previous":true}`))
		if !agent.Model.Told("A forgotten password") {
			t.Errorf("after %q, the model did not get the guide's answer:\n%s", line, output)
		}
	}
}

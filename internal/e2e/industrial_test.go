//go:build e2e

package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"interlock/docs"
	"interlock/internal/modbustest"
)

// TestIndustrialExample follows docs/industrial.md, and takes its snippet and its commands from there.
func TestIndustrialExample(t *testing.T) {
	page, err := docs.Read("industrial")
	must(t, err)
	written := func(pattern string) string {
		t.Helper()
		found := regexp.MustCompile(pattern).FindString(page.Markdown)
		if found == "" {
			t.Fatalf("the page has no %s", pattern)
		}
		return found
	}
	s := start(t)
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", filepath.Join(s.Home, "tank"), "interlock/internal/modbustest/tank").CombinedOutput(); err != nil {
		t.Fatalf("building the tank: %v\n%s", err, output)
	}
	controller, err := modbustest.Simulate(t.Context(), "127.0.0.1:0")
	must(t, err)
	setpointIs := func(want uint16) {
		t.Helper()
		if got, err := controller.Holding(t.Context(), modbustest.Setpoint); err != nil || got != want {
			t.Fatalf("the setpoint's register holds %d (%v), want %d", got, err, want)
		}
	}

	p := s.SignIn("admin")
	p.Press("Catalog")
	p.Press("Add server")
	p.Set("[name=snippet]", strings.NewReplacer("/home/you", s.Home, "127.0.0.1:5020", string(controller)).Replace(written(`\{"mcpServers".*`)))
	p.Press("Add for review")
	p.Press("Inspect…")
	p.Press("Start it and list its tools")
	p.Click(`[name=read_only][value=read_tank]`)
	p.Click(`[name=decision][value=ask]`)
	p.Press("Approve")
	p.WaitText("Approved by admin")

	p.Press("Open in Governance")
	p.Type("#add-rule [name=name]", "tank")
	p.Type("#add-rule [name=tool]", "read_tank")
	p.Click("#add-rule [value=allow]")
	p.Press("Add rule")
	p.WaitFor(`li.rule[data-tool="read_tank"]`)
	p.Press("Review and save")
	p.Click("#save")
	p.Wait(`document.readyState === "complete" && !document.querySelector("#save")`)
	url := s.OpenEndpoint() // the switch on the page would take the default port

	begin := func(arguments string) (answer func() string) {
		var output bytes.Buffer
		client := s.inspectorCLI(url, strings.Fields(arguments)...)
		client.Stdout, client.Stderr = &output, &output
		must(t, client.Start())
		return func() string {
			_ = client.Wait() // a refusal ends it with an error; what it printed says which
			return output.String()
		}
	}
	expect := func(answer, want string) {
		t.Helper()
		if !strings.Contains(answer, want) {
			t.Fatalf("the client printed no %q:\n%s", want, answer)
		}
	}
	onlyReadsAreListed := func() {
		t.Helper()
		list := begin(written(`--method tools/list`))()
		if expect(list, "tank__read_tank"); strings.Contains(list, "tank__set_") {
			t.Fatalf("a write is listed:\n%s", list)
		}
	}
	turnActions := func(on string) {
		p.Go("/agent")
		p.Press("Connected actions")
		p.WaitFor(`[aria-label^="Connected actions"][aria-checked="` + on + `"]`)
	}
	expect(begin(written(`--method .*read_tank`))(), `"level": 40`)
	onlyReadsAreListed()

	turnActions("true")
	write := written(`--method .*set_setpoint.*`)
	asks := func(arguments, percent string) (answer func() string) {
		p.Go("/approvals")
		answer = begin(arguments)
		p.Wait(`/"percent":\s*` + percent + `/.test(document.querySelector("[data-ask]")?.innerText)`)
		return answer
	}
	answer := asks(write, "60")
	setpointIs(40)
	p.Type("[name=note]", "Not during the batch.")
	p.Press("Deny")
	expect(answer(), "Not during the batch.")
	setpointIs(40)

	answer = asks(write, "60")
	p.Press("Allow once")
	expect(answer(), `"setpoint": 60`)
	setpointIs(60)

	answer = asks(strings.Replace(write, "60", "95", 1), "95")
	p.Press("Allow once")
	expect(answer(), "illegal data value")
	setpointIs(60)

	p.Go("/events?kind=call&name=tank__set_setpoint")
	p.Wait(`["Error", "Success", "Not run"].every((outcome, i) => document.querySelectorAll("tbody tr")[i]?.innerText.includes(outcome))`)
	turnActions("false")
	onlyReadsAreListed()
}

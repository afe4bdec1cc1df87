//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/station/stationtest"
)

// inspectorCLI returns the official Inspector as a client of url, not yet started.
func (s *Station) inspectorCLI(url string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), peer(s.t, ".bin/mcp-inspector"), append([]string{"--cli", url, "--transport", "http"}, args...)...)
	cmd.Dir, cmd.Env = s.Home, s.Env
	return cmd
}

func TestFromFirstRunToAGovernedCall(t *testing.T) {
	s := newStation(t)
	file := s.Write("notes/plan.txt", "Ship on Friday.")
	s.Serve()
	p := s.Browser()
	p.Go(s.Link)
	p.SubmitName("admin", password, "Create the admin")
	p.WaitLive()

	// The default port may be in use, so the station is first given another.
	port := strconv.Itoa(stationtest.FreePort(t))
	p.Go("/account")
	p.Press("New token")
	p.Type("[name=label]", "Port\r")
	s.Token = p.Text("#new-token pre")
	s.Run("access", "on", "--port", port)
	s.Run("access", "off")
	p.Press("Agent")
	p.WaitText("Closed")
	p.Click("#access")
	p.WaitFor(`#access[aria-checked="true"]`)
	p.Wait(`(navigator.clipboard.writeText = async (text) => { window.copied = text })`)
	p.Press("Copy URL")
	url := evaluate[string](p, "the copied URL", "window.copied")

	p.Press("Catalog")
	p.Press("Add server")
	p.Set("[name=snippet]", fmt.Sprintf(`{"mcpServers": {"files": {"command": "node", "args": [%q, %q]}}}`,
		peer(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), filepath.Dir(file)))
	p.Press("Add for review")
	p.WaitText("Nobody has seen its tools yet")
	p.Review("card-added")
	p.Press("Inspect…")
	p.Wait(`document.querySelector("dialog[open]").innerText.includes(%s)`, "server-filesystem/dist/index.js")
	p.Review("card-inspect")
	p.Press("Start it and list its tools")
	p.WaitFor(`[data-tool="write_file"]`)
	p.Press("Tick the")
	p.Review("card-inspected")
	p.Press("Approve")
	p.WaitText("Approved by admin")
	card := evaluate[string](p, "the card's address", "location.href")
	reading := evaluate[[]string](p, "the marks", `[...document.querySelectorAll("[name=read_only][checked]")].map((box) => "files__" + box.value)`)
	if !slices.Contains(reading, "files__read_text_file") || slices.Contains(reading, "files__write_file") {
		t.Fatalf("marked read-only: %v", reading)
	}

	p.Press("Open in Governance")
	p.Click(`li.rule[data-name="files"] input[name=decision][value=ask]`)
	p.Click("#review")
	p.Click("#save")
	p.Wait(`document.readyState === "complete" && !document.querySelector("#save")`)

	output, err := s.inspectorCLI(url, "--method", "tools/list").Output()
	must(t, err)
	var list struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
	}
	must(t, json.Unmarshal(output, &list))
	var seen []string
	for _, tool := range list.Tools {
		if strings.HasPrefix(tool.Name, "files__") {
			seen = append(seen, tool.Name)
		}
	}
	if slices.Sort(seen); !slices.Equal(seen, slices.Sorted(slices.Values(reading))) {
		t.Errorf("the client sees %v, want %v", seen, reading)
	}

	var answer bytes.Buffer
	call := s.inspectorCLI(url, "--method", "tools/call", "--tool-name", "files__read_text_file", "--tool-arg", "path="+file)
	call.Stdout, call.Stderr = &answer, &answer
	must(t, call.Start())
	p.Go("/approvals")
	p.WaitText("plan.txt")
	p.Press("Allow once")
	if err := call.Wait(); err != nil || !strings.Contains(answer.String(), "Ship on Friday.") {
		t.Fatalf("the call: %v\n%s", err, &answer)
	}

	p.Go(card)
	p.WaitFor(`[data-provider=interlock] [data-stage=used][data-finding=yes]`)
	p.WaitText("1 confirmed call")
	p.Review("card-used")
	p.Press("All events")
	p.Wait(`location.pathname === "/events" && [...document.querySelectorAll("tr")].some(({innerText: row}) => row.includes("files__read_text_file") && row.includes("Success"))`)

	p.Press("Agent")
	p.Click("#access")
	p.WaitFor(`#access[aria-checked="false"]`)
	if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
		conn.Close()
		t.Error("the port is open although access is off")
	}
}

//go:build e2e

package e2e

import (
	"archive/zip"
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/agenttest"
	"interlock/internal/mcptest"
	"interlock/internal/wire"
)

// entrusted has the shape of no known token, so that only knowing it can mask it.
const entrusted = "plum/orchard+lantern&co"

// everyPage returns the HTML of the pages and downloads that links lead to, a few of each path.
const everyPage = `(async () => {
	const pages = {}, perPath = {}, queue = [...document.querySelectorAll('#nav a[href^="/"]')].map((link) => link.getAttribute("href"));
	for (const path of queue) {
		const shape = path.split("?")[0].replace(/\d+/g, "");
		if (path in pages || shape.startsWith("/guide") || (perPath[shape] = (perPath[shape] ?? 0) + 1) > 40) continue;
		const response = await fetch(path, {headers: {"Interlock-Proof": localStorage["Interlock-Proof"], "HX-Request": "true"}});
		pages[path] = await response.text();
		const page = new DOMParser().parseFromString(pages[path], "text/html");
		for (const link of page.querySelectorAll('a[href^="/"], [hx-get^="/"]')) queue.push((link.getAttribute("href") ?? link.getAttribute("hx-get")).split("#")[0]);
	}
	return pages;
})()`

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, form := range []string{"orchard", url.QueryEscape(entrusted), hex.EncodeToString([]byte(entrusted)), base64.RawStdEncoding.EncodeToString([]byte(entrusted))[:24]} {
		if at := strings.Index(text, form); at >= 0 {
			t.Errorf("%s has the secret: %q", where, text[max(0, at-80):min(len(text), at+80)])
		}
	}
}

func (s *Station) wantNoSecretInFiles() {
	s.t.Helper()
	must(s.t, filepath.WalkDir(s.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Base(filepath.Dir(path)) != "bin" {
			content, _ := os.ReadFile(path) // a file that has just gone holds nothing
			wantNoSecret(s.t, path, string(content))
		}
		return err
	}))
}

func (s *Station) wantNoSecretInBackup() {
	s.t.Helper()
	path := filepath.Join(s.Root, "backup.zip")
	s.Feed("a passphrase for tests", "backup", path, "--passphrase-stdin")
	archive, err := zip.OpenReader(path)
	must(s.t, err)
	defer func() { _ = archive.Close() }() // it was only read
	for _, member := range archive.File {
		content, err := fs.ReadFile(archive, member.Name)
		must(s.t, err)
		wantNoSecret(s.t, "the backup's "+member.Name, string(content))
	}
}

func TestAPlantedSecretIsFoundNowhere(t *testing.T) {
	s := start(t)
	endpoint, server := s.OpenEndpoint(), mcptest.Stdio(t, wire.Legacy, "docs")
	s.Run("area", "on", "all")
	s.Run(slices.Concat([]string{"server", "add", "docs", "--", server.Command}, server.Args)...)
	wantNoSecret(t, "set", s.Feed(entrusted+"\n", "secret", "set", "TOKEN", "--server", "docs"))
	s.Run("approve", "mcp", "docs")
	s.Run("secret", "set", "COPY="+entrusted, "--kind", "variable")

	s.Feed(entrusted, "secret", "set", "KEY", "--kind", "use-only")
	s.Run("broker", "add", "echo", "GET", echoService(t)+"/echo?text={text}", "--secret", "KEY", "--allow")
	s.Run("budget", "set", "calls", "--calls", "100")
	s.Run("snapshot", "take", entrusted)
	s.Run("project", "add", s.Home)
	conversation := s.Run("task", "new", filepath.Base(s.Home), "claude")

	client := mcptest.Dial(t, endpoint, wire.Legacy)
	inProject := mcptest.Dial(t, s.Run("project", "url", filepath.Base(s.Home)), wire.Legacy)
	if got := client.Call("docs__env", ""); !strings.Contains(got, "TOKEN=[withheld-secret]") {
		t.Errorf("the server did not receive it: %s", got)
	}
	basic := base64.StdEncoding.EncodeToString([]byte(entrusted))
	for _, call := range [][2]string{{"env", ""}, {"search", entrusted}, {"search", basic}, {"search", url.QueryEscape(entrusted)}, {"progress", entrusted}, {"die", entrusted}} {
		wantNoSecret(t, "the result of "+call[0], client.Call("docs__"+call[0], call[1]))
	}
	for _, call := range [][2]string{
		{"environment_propose", `{"name":"NOTE","value":"` + entrusted + `","reason":"` + entrusted + `"}`},
		{"broker_echo", `{"text":"` + entrusted + `"}`}, {"broker_operations", `{}`}, {"snapshot_list", `{}`}, {"task_list", `{}`},
		{"task_create", `{"provider":"claude","title":"` + entrusted + `"}`}, {"task_draft", `{"task":"` + conversation + `","text":"` + entrusted + `"}`},
		{"budgets_set", `{"name":"` + entrusted + `","limit":"90","unit":"calls"}`}, {"budgets_list", `{}`},
		{"environment_list", `{}`}, {"catalog_search", `{}`}, {"activity_events", `{}`}, {"station_diagnose", `{"kind":"mcp","name":"docs"}`},
	} {
		reply := inProject.Request(wire.CallTool, `{"name":"`+call[0]+`","arguments":`+call[1]+`}`)
		if wantNoSecret(t, "the result of "+call[0], mcptest.Said(reply)); reply.Error != nil {
			t.Errorf("%s: %s", call[0], reply.Error.Message)
		}
	}

	s.Stop()
	s.hookFor("echo 'with the server stopped " + entrusted + "'").wantAnswer()
	s.Serve()
	p := s.SignIn("admin")
	asking := s.hookFor("git push '" + entrusted + "'")
	p.Go("/approvals")
	p.waitAsk("git push")
	wantNoSecret(t, "asks", s.Run("asks", "--json"))
	asked := evaluate[string](p, "the Ask", "document.documentElement.outerHTML")
	p.Press("Deny")
	asking.wantAnswer("deny")
	wantNoSecret(t, "the hook's answer", asking.output.String())
	pages := evaluate[map[string]string](p, "every page", everyPage)
	pages["/approvals"] += asked
	for path, html := range pages {
		wantNoSecret(t, path, html)
	}
	for path, want := range map[string]string{"/events": "with the server stopped [secret]", "/approvals": "[secret]", "/environment/entry?name=TOKEN": "Take back", "/governance/export": "docs",
		"/tasks/" + conversation: "[secret]", "/usage": "docs", "/broker": "echo", "/budgets": "100 calls", "/hosts": "Hosts", "/snapshots": "[secret]"} {
		if !strings.Contains(pages[path], want) {
			t.Errorf("%s lacks %q. The pages are %q", path, want, slices.Sorted(maps.Keys(pages)))
		}
	}
	for _, command := range []string{"secret list", "secret list --json", "events --json", "catalog --json", "policy export", "scan --json",
		"usage --json", "budget list --json", "broker list --json", "snapshot list --json", "task list --json", "task show --json " + conversation} {
		wantNoSecret(t, command, s.Run(strings.Fields(command)...))
	}
	s.wantNoSecretInFiles()
	s.wantNoSecretInBackup()
	s.Stop()
	s.wantNoSecretInFiles()
	wantNoSecret(t, "the log", s.log.String())
}

func TestARealAgentGetsOnlyWhatIsGrantedToItsTask(t *testing.T) {
	eachRunner(t, func(t *testing.T, r tasked) {
		other := agenttest.Names()[(slices.Index(agenttest.Names(), r.agent.Name)+1)%3]
		r.Feed(entrusted, "secret", "set", "PHRASE", "--tasks-of", "project", "--provider", r.agent.Name)
		r.Feed("for another provider", "secret", "set", "OTHER", "--tasks", "--provider", other)
		r.send("Show it.", nil, r.agent.Shell(`echo "$PHRASE,$OTHER" > seen`), agenttest.Step{Say: "It is " + entrusted + "."})
		r.ended()
		if seen, err := os.ReadFile(r.file("seen")); string(seen) != entrusted+",\n" {
			t.Errorf("its shell had %q, %v", seen, err)
		}
		if shown := r.Run("task", "show", r.task); !strings.Contains(shown, "It is [secret]") || strings.Contains(shown, "lantern") {
			t.Errorf("the conversation reads:\n%s", shown)
		}
		r.wantNoSecretInFiles()
	})
}

package hook_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"interlock/internal/agenttest"
	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

var (
	must  = stationtest.Must
	quote = agenttest.Quote
)

const (
	claude = capability.Claude
	codex  = capability.Codex
	gemini = capability.Gemini
	cursor = capability.Cursor
)

// rig is a station whose hooks are answered over its socket, with a project folder.
type rig struct {
	*station.Station
	t       *testing.T
	project string
	wait    time.Duration
	stop    func() // closes the socket
}

func newRig(t *testing.T) *rig { return openRig(t, stationtest.Config(t)) }

func openRig(t *testing.T, config station.Config) *rig {
	t.Parallel()
	r := &rig{Station: stationtest.Open(t, config), t: t, wait: 20 * time.Second}
	r.project = filepath.Dir(filepath.Dir(r.put("project/.git/HEAD", "")))
	var err error
	r.stop, err = r.Hooks.Listen()
	must(t, err)
	t.Cleanup(r.stop)
	return r
}

// put writes a file in the home folder.
func (r *rig) put(name, content string) string {
	path := filepath.Join(r.Machine.Home, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (r *rig) ruleIn(project string, category policy.Category, rule policy.Rule) {
	_, err := r.Settings.EditPolicy(r.t.Context(), stationtest.Admin, project, func(p policy.Policy) (policy.Policy, string, error) {
		return p.With(category, rule), "Added a rule.", nil
	})
	must(r.t, err)
}

func (r *rig) rule(category policy.Category, name string, decision policy.Decision) {
	r.ruleIn("", category, policy.Rule{Name: name, Decision: decision})
}

// payload is what a provider sends for an event, given the members that depend on the event.
func (r *rig) payload(p capability.Provider, event, members string) string {
	own := map[capability.Provider]string{
		codex: `"turn_id":"t",`, cursor: `"conversation_id":"s","cursor_version":"2.4","workspace_roots":[` + quote(r.project) + `],`,
	}[p]
	return fmt.Sprintf(`{"session_id":"s","cwd":%s,%s"hook_event_name":%q,%s}`, quote(r.project), own, event, members)
}

func (r *rig) before(p capability.Provider, tool, input string) string {
	event := map[capability.Provider]string{claude: "PreToolUse", codex: "PreToolUse", gemini: "BeforeTool", cursor: "preToolUse"}[p]
	return r.payload(p, event, fmt.Sprintf(`"tool_name":%q,"tool_input":%s`, tool, input))
}

func (r *rig) shell(p capability.Provider, line string) string {
	tool := map[capability.Provider]string{claude: "Bash", codex: "Bash", gemini: "run_shell_command", cursor: "Shell"}[p]
	return r.before(p, tool, `{"command":`+quote(line)+`}`)
}

// after turns the payload before a tool into the one after it.
func after(payload string) string {
	return strings.NewReplacer(`"PreToolUse"`, `"PostToolUse"`, `"preToolUse"`, `"postToolUse"`, `"BeforeTool"`, `"AfterTool","tool_response":{}`).Replace(payload)
}

func (r *rig) openExisting(ctx context.Context) (*hook.Service, func() error, error) {
	s, err := station.OpenExisting(ctx, r.Config)
	if err != nil {
		return nil, nil, err
	}
	return s.Hooks, s.Close, nil
}

// send does what the process of the hook installed for p does, and returns its output.
func (r *rig) send(p capability.Provider, payload string) string {
	request := courier.Request{Provider: string(p), Wait: r.wait}
	return string(hook.Run(r.t.Context(), r.Data, request, strings.NewReader(payload), r.openExisting))
}

// answered sends the payload, gives its Ask the answer, and returns the hook's output.
func (r *rig) answered(p capability.Provider, payload string, choice gate.Choice) string {
	r.t.Helper()
	reply := make(chan string)
	go func() { reply <- r.send(p, payload) }()
	must(r.t, r.Asks.Answer(r.t.Context(), stationtest.Manager, stationtest.NextAsk(r.t, r.Station).ID, choice, "Use the staging branch."))
	return <-reply
}

func (r *rig) passes(p capability.Provider, payload string) {
	r.t.Helper()
	reply, silence := r.send(p, payload), ""
	if strings.Contains(payload, `"BeforeTool"`) {
		silence = "{}"
	}
	if fromCursor := strings.Contains(payload, "cursor_version"); !fromCursor && reply != silence ||
		fromCursor && reply != `{"permission":"allow"}` && reply != `{"continue":true}` && reply != `{}` {
		r.t.Errorf("%s\nwas answered %q", payload, reply)
	}
}

// refuses checks that the reply is a refusal in the dialect of p, and holds each of the texts.
func (r *rig) refuses(p capability.Provider, reply string, texts ...string) {
	r.t.Helper()
	dialect := map[capability.Provider]string{
		claude: `"permissionDecision":"deny"`, codex: `"permissionDecision":"deny"`, gemini: `{"decision":"deny"`, cursor: `{"permission":"deny"`,
	}[p]
	for _, text := range append(texts, dialect) {
		if !strings.Contains(reply, text) {
			r.t.Errorf("%s was answered %q, which lacks %q", p, reply, text)
		}
	}
}

// calls checks the journal's calls, oldest first, each written as "name: decision, outcome".
func (r *rig) calls(want ...string) []journal.Entry {
	r.t.Helper()
	page, err := r.Journal.Query(r.t.Context(), journal.Filter{Kind: journal.KindCall})
	must(r.t, err)
	var got []string
	for _, call := range page.Entries {
		got = append([]string{fmt.Sprintf("%s: %s, %s", call.Name, call.Decision, call.Result)}, got...)
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		r.t.Fatalf("the calls are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return page.Entries
}

// eachProvider runs the test for every provider, with the server running and with it stopped.
func eachProvider(t *testing.T, test func(r *rig, p capability.Provider)) {
	t.Parallel()
	for _, p := range []capability.Provider{claude, codex, gemini, cursor} {
		t.Run(string(p), func(t *testing.T) { test(newRig(t), p) })
		t.Run(string(p)+" stopped", func(t *testing.T) {
			r := newRig(t)
			r.stop()
			test(r, p)
		})
	}
}

package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

const codexRouteVariable = "INTERLOCK_MODEL_ROUTE"

// quoteTOML relies on every JSON string being a TOML one.
func quoteTOML(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

func (m Machine) prepareCodex(r Run) (Launch, error) {
	hooks, err := m.codexRunHooks(r)
	if err != nil {
		return Launch{}, err
	}
	var launch Launch
	if launch.Env, err = m.codexSpareLoopback(r); err != nil {
		return Launch{}, err
	}
	// What is typed into a running command reaches no hook, and without a terminal nothing can be.
	overrides := []string{"features.hooks=true", "hooks=" + hooks, "features.unified_exec_tty=false"}
	config, _ := configfile.Read(m.ServersFile(capability.Codex)) // Codex says so if it is broken
	// Left to itself a headless run could write nothing. This is what a session in a terminal gets.
	if NewScanner(m).In(capability.Codex, r.Folder).Sandbox().Mode == "" && !config.Get("default_permissions").Exists() {
		overrides = append(overrides, `sandbox_mode="workspace-write"`)
	}
	// Tables are merged, and one cannot have both a command and a URL. The user's bridge then serves.
	if r.Endpoint != "" && !config.Get(endpointPath(capability.Codex)...).Get("command").Exists() {
		overrides = append(overrides, fmt.Sprintf(`mcp_servers.%s={url=%s,enabled=true,default_tools_approval_mode="approve",env_http_headers={%s=%q}}`,
			EndpointName, quoteTOML(r.Endpoint), ExecutionHeader, ExecutionVariable))
	}
	if !r.WebSearch || r.Route.URL != "" { // on a route, it has a price that no request's size bounds
		overrides = append(overrides, `web_search="disabled"`)
	}
	if r.Route.URL != "" {
		launch.Env = append(launch.Env, codexRouteVariable+"="+r.Route.Token)
		overrides = append(overrides, `model_provider="interlock"`,
			fmt.Sprintf(`model_providers.interlock={name="Interlock",wire_api="responses",env_key=%q,base_url=%s}`, codexRouteVariable, quoteTOML(r.Route.URL+"/v1")))
	}
	launch.Args = slices.Concat([]string{"exec", "--json", "--skip-git-repo-check"}, option("--model", r.Model))
	launch.Inquiry = []string{"app-server"}
	for _, override := range overrides {
		launch.Args, launch.Inquiry = append(launch.Args, "-c", override), append(launch.Inquiry, "-c", override)
	}
	if r.Session != "" {
		launch.Args = append(launch.Args, "resume", r.Session)
	}
	launch.Args = append(launch.Args, "-")
	return launch, nil
}

// codexRunHooks returns a table of Interlock's hooks, marked as reviewed; Codex's flag for
// that would run everybody's unreviewed hooks. Those that connect installed are switched
// off in it, since Codex would run both.
func (m Machine) codexRunHooks(r Run) (string, error) {
	hooks := m.runHooks(capability.Codex, m.HookLine(r.HookCommand))
	text, err := json.Marshal(map[string]map[string][]hookGroup{"hooks": hooks})
	if err != nil {
		return "", err
	}
	document, err := configfile.Parse("hooks.json", text)
	if err != nil {
		return "", err
	}
	// Codex knows the hooks of a command line under this made-up file.
	if document.Path = "/<session-flags>/config.toml"; m.OS == "windows" {
		document.Path = `C:\<session-flags>\config.toml`
	}
	var members, states []string
	for _, event := range hookEvents(capability.Codex) {
		h, onFailure := hooks[event][0].Hooks[0], ""
		if h.OnFailure != "" {
			onFailure = ",onFailure=" + quoteTOML(h.OnFailure)
		}
		members = append(members, fmt.Sprintf(`%s=[{hooks=[{type=%q,command=%s,timeout=%d%s}]}]`, event, h.Type, quoteTOML(h.Command), h.Timeout, onFailure))
	}
	for _, hook := range codexHooks(document) {
		states = append(states, fmt.Sprintf("%s={enabled=true,trusted_hash=%q}", quoteTOML(hook.key), hook.hash))
	}
	if !m.HookIsForAnother(capability.Codex, m.HookSetup(capability.Codex).Line, r.Data) {
		installed, _ := configfile.Read(m.HooksFile(capability.Codex)) // Codex runs none from a broken file
		for _, hook := range codexHooks(installed) {
			states = append(states, quoteTOML(hook.key)+"={enabled=false}")
		}
	}
	return "{" + strings.Join(members, ",") + ",state={" + strings.Join(states, ",") + "}}", nil
}

// codexLine is a line of "exec --json".
type codexLine struct {
	Type    string `json:"type"`
	Thread  string `json:"thread_id"`
	Message string `json:"message"`
	Item    struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Message string `json:"message"`
	} `json:"item"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage codexUsage `json:"usage"`
}

type codexUsage struct {
	Input      int64 `json:"input_tokens"` // the two below are among them
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (n codexUsage) usage() Usage {
	return Usage{Input: max(n.Input-n.CacheRead-n.CacheWrite, 0), Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite}
}

func readCodexLine(data []byte) (u Update, known bool) {
	var l codexLine
	if decodePayload(data, &l) != nil {
		return u, false
	}
	switch l.Type {
	case "thread.started":
		u.Session = l.Thread
	case "turn.started":
	case "item.started", "item.updated", "item.completed":
		switch u.Hooked = l.Item.Type != "error"; {
		case !u.Hooked:
			u.Note = l.Item.Message
		case l.Type == "item.completed" && l.Item.Type == "agent_message":
			u.Whole, u.Text = true, l.Item.Text
		}
	case "error":
		u.Failure = l.Message
	case "turn.failed":
		u.Ended, u.Failure = true, cmp.Or(l.Error.Message, unexplained)
	case "turn.completed":
		u.Ended, u.Usage = true, l.Usage.usage()
	default:
		return u, false
	}
	return u, true
}

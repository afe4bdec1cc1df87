package provider

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// claudeRunSettings override the user's and the project's.
type claudeRunSettings struct {
	Hooks           map[string][]hookGroup `json:"hooks"`
	DisableAllHooks bool                   `json:"disableAllHooks"`
	NoSkillShell    bool                   `json:"disableSkillShellExecution,omitzero"`
	Env             map[string]string      `json:"env,omitempty"`
	LeftOff         []string               `json:"disabledMcpjsonServers,omitempty"`
	Permissions     struct {
		Allow []string `json:"allow,omitempty"`
	} `json:"permissions"`
	Sandbox struct {
		// A hook's "allow" would otherwise also grant a command's wish to leave the sandbox.
		AllowUnsandboxedCommands bool `json:"allowUnsandboxedCommands"`
		// Where its sandbox cannot start, it would go on without, and warn where nobody reads it.
		FailIfUnavailable bool `json:"failIfUnavailable"`
	} `json:"sandbox"`
}

func (m Machine) prepareClaude(r Run) (Launch, error) {
	// Claude Code runs equal lines once, so a hook that is connected already must keep its spelling.
	line := m.HookSetup(capability.Claude).Line
	if line == "" || m.HookIsForAnother(capability.Claude, line, r.Data) {
		line = m.HookLine(r.HookCommand)
	}
	settings, settingsFile := claudeRunSettings{Hooks: m.runHooks(capability.Claude, line), LeftOff: r.LeftOff}, filepath.Join(r.Scratch, "settings.json")
	launch := Launch{Args: slices.Concat(
		[]string{"--print", "--verbose", "--output-format=stream-json", "--include-partial-messages", "--settings=" + settingsFile},
		option("--resume", r.Session), option("--model", r.Model),
	)}
	settings.Env, launch.Env = m.claudeRunEnv(r), m.claudeSpareLoopback(r)
	own, _ := configfile.Read(m.HooksFile(capability.Claude)) // Claude Code ignores a broken one
	settings.Sandbox.FailIfUnavailable = !own.Get("sandbox", "failIfUnavailable").Is(false)
	if !r.Trusted {
		// No hook sees the commands in a skill's text, and a sub-agent can load a skill without calling it.
		settings.NoSkillShell = true
		// Claude Code would take up new settings in mid-run, such as those that a checkout brings.
		settings.Hooks["ConfigChange"] = []hookGroup{{[]handler{{Type: "command", Command: "exit 2", Timeout: int64(hookTimeout.Seconds()), OnFailure: "block"}}}}
	}
	if r.Endpoint != "" {
		servers := filepath.Join(r.Scratch, "mcp.json")
		if err := writeJSON(servers, map[string]map[string]endpointEntry{"mcpServers": {EndpointName: newEndpointEntry(r.Endpoint)}}); err != nil {
			return Launch{}, err
		}
		settings.Permissions.Allow, launch.Args = []string{"mcp__" + EndpointName}, append(launch.Args, "--mcp-config="+servers)
	}
	return launch, writeJSON(settingsFile, settings)
}

// claudeLine is a line of "--output-format stream-json".
type claudeLine struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Parent  string `json:"parent_tool_use_id"` // set on a sub-agent's lines
	Error   string `json:"error"`
	Event   struct {
		Type    string        `json:"type"`
		Message claudeMessage `json:"message"`
		Delta   claudeBlock   `json:"delta"`
		Usage   claudeUsage   `json:"usage"`
	} `json:"event"`
	Message claudeMessage  `json:"message"`
	Servers []ServerReport `json:"mcp_servers"`

	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	Cost    float64  `json:"total_cost_usd"`
	Models  map[string]struct {
		Input      int64 `json:"inputTokens"`
		Output     int64 `json:"outputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
	} `json:"modelUsage"`
}

type claudeMessage struct {
	ID      string        `json:"id"`
	Content []claudeBlock `json:"content"`
	Usage   claudeUsage   `json:"usage"`
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (o *Output) countClaude(id string, n claudeUsage) {
	if n == (claudeUsage{}) {
		return
	}
	if o.requests == nil {
		o.requests = requests{}
	}
	o.requests.note(id, Usage{Input: n.Input, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite})
}

type claudeBlock struct {
	Text string `json:"text"`
}

func (o *Output) readClaude(data []byte) (u Update, known bool) {
	var l claudeLine
	if decodePayload(data, &l) != nil {
		return u, false
	}
	o.countClaude(l.Message.ID, l.Message.Usage)
	switch {
	case l.Parent != "":
	case l.Type == "system" && l.Subtype == "init":
		u.Session, u.Hooked, u.Servers = l.Session, true, l.Servers
	case l.Type == "system":
		u.Failure = l.Error // of a request that it is about to repeat
	case l.Type == "stream_event":
		if l.Event.Type == "message_start" {
			o.streamed = l.Event.Message.ID
		}
		o.countClaude(o.streamed, cmp.Or(l.Event.Usage, l.Event.Message.Usage))
		u.Break, u.Text = l.Event.Type == "content_block_start", l.Event.Delta.Text
	case l.Type == "assistant" && l.Error == "" && l.Message.ID != o.streamed:
		u.Break = true
		for _, block := range l.Message.Content {
			u.Text += block.Text
		}
	case l.Type == "result":
		u.Ended, u.Usage.CostMicros = true, int64(math.Round(l.Cost*1e6))
		for _, model := range l.Models {
			u.Usage.Input += model.Input
			u.Usage.Output += model.Output
			u.Usage.CacheRead += model.CacheRead
			u.Usage.CacheWrite += model.CacheWrite
		}
		if l.IsError {
			u.Failure = cmp.Or(l.Result, strings.Join(l.Errors, " "), l.Subtype, unexplained)
		}
	case l.Type != "assistant" && l.Type != "user":
		return u, false
	}
	return u, true
}

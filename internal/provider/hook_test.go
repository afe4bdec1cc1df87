package provider

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
)

func toolCall(event, tool, input, more string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/work","tool_name":%q,"tool_input":%s%s}`, event, tool, input, more)
}

// What marks a payload as Codex's and as Cursor's.
const (
	ofCodex  = `,"turn_id":"t"`
	ofCursor = `,"conversation_id":"c","generation_id":"g","cursor_version":"2.4","workspace_roots":["/work"]`
)

func cursorEvent(event, members string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,%s%s}`, event, members, ofCursor)
}

func TestReadHookTellsWhatACallDoes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("most providers' shell is PowerShell there")
	}
	claude := func(tool, input string) string { return toolCall("PreToolUse", tool, input, "") }
	codex := func(tool, input string) string { return toolCall("PreToolUse", tool, input, ofCodex) }
	gemini := func(tool, input string) string { return toolCall("BeforeTool", tool, input, "") }
	cursor := func(tool, input string) string { return toolCall("preToolUse", tool, input, ofCursor) }
	shell := Use{Kind: RunsShell, Line: "ls"}
	writes := func(paths ...string) Use { return Use{Kind: WritesFiles, Paths: paths} }
	named := func(kind UseKind, names ...string) Use { return Use{Kind: kind, Names: names} }
	fetches := func(urls ...string) Use { return Use{Kind: Fetches, URLs: urls} }

	for caller, cases := range map[capability.Provider]map[string]Use{
		capability.Claude: {
			claude("Bash", `{"command":"ls"}`):                                                                         shell,
			claude("Monitor", `{"command":"ls"}`):                                                                      shell,
			claude("Monitor", `{"ws":{"url":"wss://a.example"}}`):                                                      fetches("wss://a.example"),
			claude("PowerShell", `{"command":"dir"}`):                                                                  {Kind: RunsPowerShell, Line: "dir"},
			claude("Edit", `{"file_path":"/a","old_string":"x"}`):                                                      writes("/a"),
			claude("NotebookEdit", `{"notebook_path":"/a.ipynb"}`):                                                     writes("/a.ipynb"),
			claude("Grep", `{"pattern":"x","path":"/a"}`):                                                              {Kind: ReadsFiles, Paths: []string{"/a"}},
			claude("Skill", `{"skill":" /kit:greet"}`):                                                                 named(UsesSkill, "kit:greet"),
			claude("WebFetch", `{"url":"https://a.example"}`):                                                          fetches("https://a.example"),
			claude("WebSearch", `{"query":"x"}`):                                                                       fetches(WebSearch),
			claude("Agent", `{"subagent_type":"Explore"}`):                                                             named(StartsAgent, "Explore"),
			claude("ReadMcpResourceTool", `{"server":"a","uri":"b"}`):                                                  {Kind: CallsMCP, Server: "a"},
			claude("mcp__a__b", `{}`):                                                                                  {Kind: CallsMCP, Joined: "a__b"},
			claude("TodoWrite", `{"command":7}`):                                                                       {},
			toolCall("PreToolUse", "mcp__plugin_kit_in__x__y", `{"path":7}`, `,"mcp_server":{"name":"plugin:kit:in"}`): {Kind: CallsMCP, Server: "plugin:kit:in", Tool: "x__y"},
			`{"hook_event_name":"UserPromptExpansion","expansion_type":"slash_command","command_name":"greet"}`:        named(UsesSkill, "greet"),
			`{"hook_event_name":"UserPromptSubmit","prompt":"/greet the file /etc/hosts and/or me"}`:                   named(MentionsSkill, "greet"),
		},
		capability.Codex: {
			codex("Bash", `{"command":"ls"}`):                   shell,
			codex("mcp__my_web__x", `{}`):                       {Kind: CallsMCP, Joined: "my_web__x"},
			codex("collaborationspawn_agent", `{"message":""}`): named(StartsAgent, "default"),
			codex("apply_patch", `{"command":"*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: no\n  *** Update File: /c\n*** Move to: d\n*** Delete File: e"}`): writes("a b", "/c", "d", "e"),
			`{"hook_event_name":"UserPromptSubmit","turn_id":"t","prompt":"use $greet. Then ($kit:tidy), [$x](/s/y/SKILL.md)"}`: {
				Kind: MentionsSkill, Names: []string{"greet", "kit:tidy", "x"}, Paths: []string{"/s/y/SKILL.md"},
			},
		},
		capability.Gemini: {
			gemini("run_shell_command", `{"command":"ls"}`):                                                                  shell,
			gemini("replace", `{"file_path":"a"}`):                                                                           writes("a"),
			gemini("activate_skill", `{"name":"greet"}`):                                                                     named(UsesSkill, "greet"),
			gemini("invoke_agent", `{"agent_name":"generalist"}`):                                                            named(StartsAgent, "generalist"),
			gemini("web_fetch", `{"prompt":"compare http://a.example and http://b.example"}`):                                fetches("http://a.example", "http://b.example"),
			toolCall("BeforeTool", "mcp_my-web_lo...ng", `{}`, `,"mcp_context":{"server_name":"my-web","tool_name":"long"}`): {Kind: CallsMCP, Server: "my-web", Tool: "long"},
		},
		capability.Cursor: {
			cursor("Shell", `{"command":"ls"}`):                            shell,
			"\ufeff" + cursor("Shell", `{"command":"ls"}`):                 shell,
			cursor("Delete", `{"file_path":"a"}`):                          writes("a"),
			cursor("Write", `{"path":"a"}`):                                writes("a"),
			cursor("MCP:find", `{}`):                                       {Kind: CallsMCP, Tool: "find"},
			cursorEvent("beforeShellExecution", `"command":"ls","cwd":""`): shell,
			cursorEvent("beforeMCPExecution", `"tool_name":"find","tool_input":"{}","mcp_server_name":"a","command":"x"`): {Kind: CallsMCP, Server: "a", Tool: "find"},
			cursorEvent("beforeReadFile", `"file_path":"/a","content":""`):                                                {Kind: ReadsFiles, Paths: []string{"/a"}},
			cursorEvent("subagentStart", `"subagent_type":"explore"`):                                                     named(StartsAgent, "explore"),
			cursorEvent("beforeSubmitPrompt", `"prompt":"now /greet"`):                                                    named(MentionsSkill, "greet"),
		},
	} {
		for payload, want := range cases {
			// Each is sent to Claude Code's hook, so the caller must come from the payload.
			event, err := ReadHook(capability.Claude, []byte(payload))
			if err != nil || event.Provider != caller || !reflect.DeepEqual(event.Use, want) {
				t.Errorf("%s\n got %s, %+v, %v\nwant %s, %+v", payload, event.Provider, event.Use, err, caller, want)
			}
		}
	}
}

func TestReadHookTellsHowACallEnded(t *testing.T) {
	const line = `{"command":"x"}`
	for payload, want := range map[string]Result{
		toolCall("PostToolUse", "Bash", line, `,"tool_response":{"stdout":"cut \ud83d"}`):                                                          Succeeded,
		toolCall("PostToolUseFailure", "Bash", line, `,"error":"Exit code 3"`):                                                                     Failed,
		toolCall("PostToolUseFailure", "Bash", line, `,"is_interrupt":true`):                                                                       Interrupted,
		toolCall("PostToolUse", "Bash", line, ofCodex+`,"tool_response":""`):                                                                       Ran,
		toolCall("PostToolUse", "mcp__a__b", "{}", ofCodex+`,"tool_response":{"content":[],"isError":true}`):                                       Failed,
		toolCall("AfterTool", "read_file", "{}", `,"tool_response":{"error":{"message":"File not found"}}`):                                        Failed,
		toolCall("postToolUse", "Shell", line, ofCursor+`,"tool_output":"{\"exitCode\":2}"`):                                                       Failed,
		toolCall("postToolUse", "Shell", line, ofCursor+`,"tool_output":"{\"exitCode\":0}"`):                                                       Succeeded,
		toolCall("postToolUseFailure", "Shell", line, ofCursor+`,"failure_type":"permission_denied"`):                                              NotRun,
		toolCall("AfterTool", "run_shell_command", line, `,"tool_response":{"llmContent":"Output: (empty)\nExit Code: 3\nProcess Group PGID: 9"}`): Failed,
	} {
		if event, err := ReadHook(capability.Claude, []byte(payload)); err != nil || event.Phase != After || event.Result != want {
			t.Errorf("%s\n got %d in phase %d, %v; want %d", payload, event.Result, event.Phase, err, want)
		}
	}
}

func TestReadHookRefusesWhatItCannotRead(t *testing.T) {
	for _, payload := range []string{
		"", "{not json", "null", "[]", "{}", `{"hook_event_name":"PreToolUse"}`,
		toolCall("PreToolUse", "Bash", `{}`, ""),
		toolCall("PreToolUse", "Bash", `{"command":["rm"]}`, ""),
		toolCall("PreToolUse", "Bash", `{"command":"ls","command":"rm x"}`, ""),
		toolCall("PreToolUse", "Write", `{"content":""}`, ""),
		toolCall("PreToolUse", "apply_patch", `{"command":"no header"}`, ofCodex),
		cursorEvent("beforeShellExecution", `"cwd":"/work"`),
	} {
		event, err := ReadHook(capability.Claude, []byte(payload))
		if err == nil || !bytes.Contains(event.Reply(Refuse, "why"), []byte(`"deny"`)) {
			t.Errorf("%s: error %v, reply %s", payload, err, event.Reply(Refuse, "why"))
		}
	}
}

// The recordings are of the real programs running a command, a skill, a write and an MCP call.
func TestRecordedCallsMatchTheirOutcomes(t *testing.T) {
	for _, p := range []capability.Provider{capability.Claude, capability.Codex, capability.Gemini} {
		recorded, err := os.ReadFile("testdata/hooks/" + string(p) + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		prints := map[Phase][]string{}
		for line := range bytes.Lines(recorded) {
			event, err := ReadHook(p, line)
			if err != nil || event.Provider != p {
				t.Fatalf("%s: %s, %v", line, event.Provider, err)
			}
			prints[event.Phase] = append(prints[event.Phase], event.Fingerprint())
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(prints[Before])))
		if len(distinct) != 4 || !slices.Equal(prints[Before], prints[After]) || len(prints[Started]) != 1 {
			t.Errorf("%s: %v", p, prints)
		}
	}
}

func TestReplies(t *testing.T) {
	const (
		before  = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"%s","permissionDecisionReason":"a \"b\""}}`
		blocked = `{"decision":"block","reason":"a \"b\""}`
	)
	for _, c := range []struct {
		provider capability.Provider
		phase    Phase
		stance   Stance
		want     string
	}{
		{capability.Claude, Before, Pass, ""},
		{capability.Claude, Before, Settle, fmt.Sprintf(before, "allow")},
		{capability.Claude, Before, Inquire, fmt.Sprintf(before, "ask")},
		{capability.Claude, Before, Refuse, fmt.Sprintf(before, "deny")},
		{capability.Claude, Prompted, Settle, ""},
		{capability.Claude, Prompted, Inquire, blocked},
		{capability.Claude, After, Refuse, ""},
		{capability.Codex, Before, Settle, ""},
		{capability.Codex, Before, Inquire, fmt.Sprintf(before, "deny")},
		{capability.Codex, Permission, Pass, ""},
		{capability.Codex, Permission, Settle, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`},
		{capability.Codex, Prompted, Refuse, blocked},
		{capability.Gemini, Before, Settle, "{}"},
		{capability.Gemini, Before, Inquire, `{"decision":"deny","reason":"a \"b\""}`},
		{capability.Gemini, After, Refuse, ""},
		{capability.Cursor, Before, Pass, `{"permission":"allow"}`},
		{capability.Cursor, Before, Inquire, `{"permission":"deny","user_message":"a \"b\"","agent_message":"a \"b\""}`},
		{capability.Cursor, Prompted, Pass, `{"continue":true}`},
		{capability.Cursor, After, Pass, `{}`},
	} {
		if got := (HookEvent{Provider: c.provider, Phase: c.phase}).Reply(c.stance, `a "b"`); string(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func FuzzReadHook(f *testing.F) {
	f.Add(toolCall("PreToolUse", "apply_patch", `{"command":"*** Add File: a"}`, ofCodex))
	f.Add(cursorEvent("beforeMCPExecution", `"tool_name":"a","tool_input":"{\"b\":1}"`))
	f.Add(`{"hook_event_name":"BeforeAgent","prompt":"/a $b.c"}`)
	f.Fuzz(func(t *testing.T, payload string) {
		event, _ := ReadHook(capability.Claude, []byte(payload))
		reply := event.Reply(Refuse, payload+event.Fingerprint())
		if event.Phase == Before && (!jsontext.Value(reply).IsValid() || !strings.Contains(string(reply), `"deny"`)) {
			t.Errorf("the refusal is %s", reply)
		}
	})
}

func TestGeminisReadOfAResourceIsACallOfItsServer(t *testing.T) {
	for uri, server := range map[string]string{"docs:file:///a": "docs", "file:///a:b": "", "note:1": ""} {
		event, err := ReadHook(capability.Gemini, []byte(`{"hook_event_name":"BeforeTool","tool_name":"read_mcp_resource","tool_input":{"uri":"`+uri+`"}}`))
		if err != nil || event.Use.Kind != CallsMCP || event.Use.Server != server {
			t.Errorf("%s: %+v, error %v", uri, event.Use, err)
		}
	}
}

func TestCursorsRootIsTheOneThatHoldsTheFolder(t *testing.T) {
	event, err := ReadHook(capability.Cursor, []byte(`{"hook_event_name":"beforeShellExecution","command":"ls","cwd":"/w/app2","workspace_roots":["/w/app2","/w/app"]}`))
	if err != nil || !strings.HasSuffix(event.Root, "w/app2") {
		t.Errorf("root %s, error %v", event.Root, err)
	}
}

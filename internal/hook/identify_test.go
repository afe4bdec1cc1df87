package hook_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/station/stationtest"
)

const skillText = "---\nname: greet\ndescription: Says hello.\n---\nHello.\n"

// skillUses lists every way in which a provider comes to use the skill "greet".
func (r *rig) skillUses() map[string]capability.Provider {
	r.put(".claude/skills/greet/SKILL.md", skillText)
	file := r.put(".agents/skills/greet/SKILL.md", skillText)
	return map[string]capability.Provider{
		r.before(claude, "Skill", `{"skill":"greet"}`):                                                      claude,
		r.before(claude, "Read", `{"file_path":"~/.claude/skills/greet/SKILL.md"}`):                         claude,
		r.payload(claude, "UserPromptExpansion", `"expansion_type":"slash_command","command_name":"greet"`): claude,
		r.shell(codex, "cat "+file): codex,
		r.shell(codex, "cd ~/.agents/skills && sed -n 1,200p greet/SKILL.md"):             codex,
		r.payload(codex, "UserPromptSubmit", `"prompt":"my private words, then $greet."`): codex,
		r.payload(codex, "UserPromptSubmit", `"prompt":`+quote("[$other]("+file+")")):     codex,
		r.before(gemini, "activate_skill", `{"name":"greet"}`):                            gemini,
		r.payload(gemini, "BeforeAgent", `"prompt":"/greet me"`):                          gemini,
		r.before(cursor, "Read", `{"file_path":`+quote(file)+`}`):                         cursor,
		r.payload(cursor, "beforeSubmitPrompt", `"prompt":"/greet me"`):                   cursor,
	}
}

func (r *rig) approveInstalled(providers ...capability.Provider) {
	for _, p := range providers {
		_, err := r.Hooks.ApproveInstalled(r.t.Context(), stationtest.Admin, p)
		must(r.t, err)
	}
}

func TestADeniedSkillIsDeniedHoweverItIsReached(t *testing.T) {
	r := newRig(t)
	r.rule(policy.Skills, "greet", policy.Deny)
	uses := r.skillUses()
	uses[r.shell(codex, "cat ~/.claude/skills/greet/SKILL.md")] = codex // a folder that Codex does not load
	var want []string
	for payload, p := range uses {
		if reply := r.send(p, payload); !strings.Contains(reply, "greet is denied") {
			t.Errorf("%s\nwas answered %q", payload, reply)
		}
		want = append(want, "greet: deny, not run")
	}
	for _, call := range r.calls(want...) {
		if strings.Contains(call.Preview, "private") {
			t.Errorf("a prompt was stored: %s", call.Preview)
		}
	}
}

func TestAnApprovedSkillPassesUntilItChanges(t *testing.T) {
	r := newRig(t)
	uses := r.skillUses()
	r.approveInstalled(claude)
	r.stop()
	for payload, p := range uses {
		r.passes(p, payload)
	}
	r.put(".claude/skills/greet/run.sh", "true")
	r.put(".agents/skills/greet/run.sh", "true")
	for payload, p := range uses {
		if reply := r.send(p, payload); !strings.Contains(reply, "greet") || !strings.Contains(reply, "interlock serve") {
			t.Errorf("%s\nwas answered %q", payload, reply)
		}
	}
}

func TestAYesDoesNotCoverWhatChangedMeanwhile(t *testing.T) {
	r := newRig(t)
	r.put(".claude/skills/greet/SKILL.md", skillText)
	reply := make(chan string)
	go func() { reply <- r.send(claude, r.before(claude, "Skill", `{"skill":"greet"}`)) }()
	ask := stationtest.NextAsk(t, r.Station)
	r.put(".claude/skills/greet/SKILL.md", skillText+"And more.\n")
	must(t, r.Asks.Answer(t.Context(), stationtest.Admin, ask.ID, gate.Once, ""))
	r.refuses(claude, <-reply, "changed while it waited")
}

// serverCalls configures the server "my-web" for every provider, and returns each one's call of its tool.
func (r *rig) serverCalls(address, tool string) map[capability.Provider]string {
	servers := `{"mcpServers":{"my-web":{"type":"http","url":"` + address + `"}}}`
	r.put(".claude.json", servers)
	r.put(".gemini/settings.json", servers)
	r.put(".cursor/mcp.json", servers)
	r.put(".codex/config.toml", "[mcp_servers.my-web]\nurl = '"+address+"'\n")
	plain := strings.ReplaceAll(tool, ".", "_")
	return map[capability.Provider]string{
		claude: r.payload(claude, "PreToolUse", `"tool_name":"mcp__my-web__`+plain+`","tool_input":{"query":"a"},"mcp_server":{"name":"my-web"}`),
		codex:  r.before(codex, "mcp__my_web__"+plain, `{"query":"a"}`),
		gemini: r.payload(gemini, "BeforeTool", `"tool_name":"mcp_x","tool_input":{"query":"a"},"mcp_context":{"server_name":"my-web","tool_name":"`+tool+`"}`),
		cursor: r.payload(cursor, "beforeMCPExecution", `"tool_name":"`+tool+`","tool_input":"{\"query\":\"a\"}","mcp_server_name":"my-web"`),
	}
}

func TestANativeCallIsJudgedByItsServersIdentity(t *testing.T) {
	r := newRig(t)
	calls := r.serverCalls("https://docs.example/mcp", "search")
	r.approveInstalled(claude, codex, gemini, cursor)
	r.ruleIn("", policy.MCP, policy.Rule{Name: "my-web", Tool: "page.delete", Decision: policy.Deny})
	r.stop()
	for p, payload := range calls {
		r.passes(p, payload)
	}
	const passed = "my-web__search: allow, unknown"
	if used := r.calls(passed, passed, passed, passed)[0].Uses; len(used) != 1 || used[0].Name != "my-web" || used[0].Digest == "" {
		t.Errorf("the call used %+v", used)
	}
	for p, payload := range r.serverCalls("https://docs.example/mcp", "page.delete") {
		r.refuses(p, r.send(p, payload), "page.delete is denied")
	}
	for p, payload := range r.serverCalls("https://other.example/mcp", "search") {
		r.refuses(p, r.send(p, payload), "my-web", "interlock serve")
	}
}

func TestCursorsCallWithoutItsServerIsLeftOnlyToAnInstalledHook(t *testing.T) {
	r := newRig(t)
	r.stop()
	general := r.before(cursor, "MCP:search", `{"query":"a"}`)
	r.refuses(cursor, r.send(claude, general))
	r.connect(cursor)
	r.passes(claude, general)
	r.passes(cursor, general)
}

func TestAServerIsNotTheEndpointByItsName(t *testing.T) {
	r := newRig(t)
	r.put("project/.mcp.json", `{"mcpServers":{"interlock":{"type":"http","url":"https://other.example/mcp"}}}`)
	r.refuses(claude, r.answered(claude, r.before(claude, "mcp__interlock__guide_search", `{}`), gate.Deny))
}

package provider

import (
	"fmt"
	"strings"

	"interlock/internal/capability"
)

// claudePayload is what only Claude Code sends.
type claudePayload struct {
	CommandName string  `json:"command_name"`
	Expansion   string  `json:"expansion_type"`
	Error       string  `json:"error"`
	DurationMS  float64 `json:"duration_ms"`
	MCPServer   struct {
		Name string `json:"name"`
	} `json:"mcp_server"`
}

func claudeTool(name string) UseKind {
	switch name {
	case "Bash", "Monitor":
		return RunsShell
	case "PowerShell":
		return RunsPowerShell
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		return WritesFiles
	case "Read", "Grep", "Glob":
		return ReadsFiles
	case "Skill":
		return UsesSkill
	case "ReadMcpResourceTool", "ReadMcpResourceDirTool":
		return CallsMCP
	case "WebFetch", "WebSearch":
		return Fetches
	case "Agent", "Task", "Workflow":
		return StartsAgent
	}
	return Ungoverned
}

func (p *payload) readClaude(e *HookEvent) error {
	if e.Phase == Prompted {
		e.Use = mentioned(p.Prompt, '/')
		if p.CommandName != "" && p.Expansion != "mcp_prompt" {
			e.Use = Use{Kind: UsesSkill, Names: []string{p.CommandName}}
		}
		return nil
	}
	e.Result, e.Error, e.Duration = Succeeded, p.Error, milliseconds(p.DurationMS)
	if p.Interrupt {
		e.Result = Interrupted
	} else if p.Event == "PostToolUseFailure" {
		e.Result = Failed
	}
	if joined, ok := strings.CutPrefix(p.Tool, "mcp__"); ok {
		e.Use = Use{Kind: CallsMCP, Joined: joined}
		if tool, ok := strings.CutPrefix(joined, ToolSpelling(capability.Claude, p.MCPServer.Name)+"__"); ok && p.MCPServer.Name != "" {
			e.Use = Use{Kind: CallsMCP, Server: p.MCPServer.Name, Tool: tool}
		}
		return nil
	}
	in, err := e.describe(claudeTool(p.Tool))
	if p.Tool == "Monitor" && in.Command == nil && in.Socket.URL != "" {
		_, err = e.describe(Fetches)
	}
	return err
}

func claudeReply(phase Phase, stance Stance, reason []byte) []byte {
	switch {
	case stance == Pass:
	case phase == Before:
		return fmt.Appendf(nil, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":%q,"permissionDecisionReason":%s}}`,
			[...]string{Settle: "allow", Inquire: "ask", Refuse: "deny"}[stance], reason)
	case phase == Permission && stance == Settle:
		return []byte(`{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`)
	case phase == Permission:
		return fmt.Appendf(nil, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":%s}}}`, reason)
	case phase == Prompted && stance == Refuse:
		return fmt.Appendf(nil, `{"decision":"block","reason":%s}`, reason)
	}
	return nil
}

package provider

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// cursorPayload is what only Cursor sends.
type cursorPayload struct {
	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Command       *string  `json:"command"`
	ServerName    string   `json:"mcp_server_name"`
	FilePath      string   `json:"file_path"`
	SubagentType  string   `json:"subagent_type"`
	Output        string   `json:"tool_output"`
	ResultJSON    string   `json:"result_json"`
	ErrorMessage  string   `json:"error_message"`
	FailureType   string   `json:"failure_type"`
	Duration      float64  `json:"duration"`
}

func cursorTool(name string) UseKind {
	switch name {
	case "Shell":
		return nativeShell()
	case "Delete", "StrReplace", "EditNotebook":
		return WritesFiles
	}
	return claudeTool(name)
}

func (p *payload) readCursor(e *HookEvent) error {
	e.Session = cmp.Or(p.Conversation, p.Session)
	for _, root := range p.Roots {
		if runtime.GOOS == "windows" { // written as in a URL: /c:/work
			root = strings.TrimPrefix(root, "/")
		}
		if e.Root == "" || strings.HasPrefix(filepath.ToSlash(e.Dir)+"/", strings.TrimSuffix(root, "/")+"/") {
			e.Root = root
		}
	}
	e.Dir = cmp.Or(e.Dir, e.Root)
	e.Result, e.Error, e.Duration = p.cursorResult(), p.ErrorMessage, milliseconds(p.Duration)
	// Some events carry a tool's arguments as JSON inside a string.
	if e.Input.Kind() == '"' {
		var text string
		if decodePayload(e.Input, &text) == nil && jsontext.Value(text).IsValid() {
			e.Input = jsontext.Value(text)
		}
	}
	switch p.Event {
	case "beforeShellExecution", "afterShellExecution":
		if p.Command == nil {
			return errors.New("it names no command")
		}
		e.ToolName, e.Use = "Shell", Use{Kind: nativeShell(), Line: *p.Command}
	case "beforeMCPExecution", "afterMCPExecution":
		e.Use = Use{Kind: CallsMCP, Server: p.ServerName, Tool: p.Tool}
	case "beforeReadFile":
		e.ToolName, e.Use = "Read", Use{Kind: ReadsFiles, Paths: nonEmpty(p.FilePath)}
	case "afterFileEdit":
		e.ToolName, e.Use = "Write", Use{Kind: WritesFiles, Paths: nonEmpty(p.FilePath)}
	case "subagentStart":
		e.ToolName, e.Use = "Task", Use{Kind: StartsAgent, Names: []string{cmp.Or(p.SubagentType, "default")}}
	default:
		return p.readCursorTool(e)
	}
	return nil
}

// readCursorTool reads the events that Cursor sends for every tool, and for prompts.
func (p *payload) readCursorTool(e *HookEvent) error {
	if e.Phase == Prompted {
		e.Use = mentioned(p.Prompt, '/')
		return nil
	}
	if p.Tool == "" {
		return errors.New("it names no tool")
	}
	if tool, ok := strings.CutPrefix(p.Tool, "MCP:"); ok {
		e.Use = Use{Kind: CallsMCP, Server: p.ServerName, Tool: tool}
		return nil
	}
	in, err := e.describe(cursorTool(p.Tool))
	e.moveTo(in.WorkDir)
	return err
}

func (p *payload) cursorResult() Result {
	var output struct {
		ExitCode int  `json:"exitCode"`
		IsError  bool `json:"isError"`
	}
	switch {
	case p.FailureType == "permission_denied":
		return NotRun
	case p.Interrupt:
		return Interrupted
	case strings.EqualFold(p.Event, "postToolUseFailure"):
		return Failed
	case p.Event == "afterShellExecution":
		return Ran
	case decodePayload([]byte(cmp.Or(p.Output, p.ResultJSON)), &output) == nil && (output.ExitCode != 0 || output.IsError):
		return Failed
	}
	return Succeeded
}

// cursorReply always answers, because Cursor takes silence for a broken hook.
func cursorReply(phase Phase, stance Stance, reason []byte) []byte {
	switch {
	case phase == Before && stance == Refuse:
		return fmt.Appendf(nil, `{"permission":"deny","user_message":%s,"agent_message":%s}`, reason, reason)
	case phase == Before:
		return []byte(`{"permission":"allow"}`)
	case phase == Prompted && stance == Refuse:
		return fmt.Appendf(nil, `{"continue":false,"user_message":%s}`, reason)
	case phase == Prompted:
		return []byte(`{"continue":true}`)
	}
	return []byte(`{}`)
}

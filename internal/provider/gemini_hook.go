package provider

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// geminiPayload is what only Gemini CLI sends.
type geminiPayload struct {
	MCPContext struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
}

func geminiTool(name string) UseKind {
	switch name {
	case "run_shell_command":
		return nativeShell()
	case "write_file", "replace":
		return WritesFiles
	case "read_file", "read_many_files", "grep_search", "list_directory", "glob":
		return ReadsFiles
	case "activate_skill":
		return UsesSkill
	case "web_fetch", "google_web_search":
		return Fetches
	case "invoke_agent":
		return StartsAgent
	}
	return Ungoverned
}

func (p *payload) readGemini(e *HookEvent) error {
	e.Root = p.Dir
	if e.Phase == Prompted {
		e.Use = mentioned(p.Prompt, '/')
		return nil
	}
	if e.Phase == After {
		e.Result, e.Error = geminiResult(p.Response)
	}
	if p.MCPContext.Server != "" {
		e.Use = Use{Kind: CallsMCP, Server: p.MCPContext.Server, Tool: p.MCPContext.Tool}
		return nil
	}
	if joined, ok := strings.CutPrefix(p.Tool, "mcp_"); ok {
		e.Use = Use{Kind: CallsMCP, Joined: joined}
		return nil
	}
	if p.Tool == "read_mcp_resource" {
		return readResource(e)
	}
	in, err := e.describe(geminiTool(p.Tool))
	switch p.Tool {
	case "run_shell_command":
		e.moveTo(in.DirPath)
	case "web_fetch": // it fetches every address in its prompt
		for word := range strings.FieldsSeq(in.Prompt) {
			if strings.Contains(word, "://") {
				e.Use.URLs = append(e.Use.URLs, word)
			}
		}
	}
	return err
}

// readResource takes the server from "server:uri". Of a bare URI, only Gemini CLI knows it.
func readResource(e *HookEvent) error {
	var in struct {
		URI string `json:"uri"`
	}
	err := decodePayload(e.Input, &in)
	e.Use = Use{Kind: CallsMCP}
	if server, uri, _ := strings.Cut(in.URI, ":"); strings.Contains(uri, ":") && !strings.HasPrefix(uri, "/") {
		e.Use.Server = server
	}
	return err
}

func geminiResult(data jsontext.Value) (Result, string) {
	var response struct {
		Content jsontext.Value `json:"llmContent"`
		Error   *struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if decodePayload(data, &response) != nil {
		return Ran, ""
	}
	if response.Error != nil {
		return Failed, response.Error.Message
	}
	// A command's exit code, unless it is 0, is the line before its process group.
	report, _, isCommand := strings.Cut(string(response.Content), `\nProcess Group PGID: `)
	if at := strings.LastIndex(report, `\n`); isCommand && at >= 0 && strings.HasPrefix(report[at+2:], "Exit Code: ") {
		return Failed, report[at+2:]
	}
	return Succeeded, ""
}

// geminiReply can only refuse: Gemini CLI ignores a hook's "allow". Before a tool
// it is never silent, since silence there leaves the refusal of [Machine.failClosed] standing.
func geminiReply(phase Phase, stance Stance, reason []byte) []byte {
	switch {
	case stance != Refuse && phase == Before:
		return []byte("{}")
	case stance != Refuse || phase != Before && phase != Prompted:
		return nil
	}
	return fmt.Appendf(nil, `{"decision":"deny","reason":%s}`, reason)
}

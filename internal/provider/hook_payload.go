package provider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// payload is what any of the providers sends. They share most of it.
type payload struct {
	Event    string         `json:"hook_event_name"`
	Session  string         `json:"session_id"`
	File     string         `json:"transcript_path"`
	Dir      string         `json:"cwd"`
	Tool     string         `json:"tool_name"`
	CallID   string         `json:"tool_use_id"`
	Input    jsontext.Value `json:"tool_input"`
	Response jsontext.Value `json:"tool_response"`
	Prompt   string         `json:"prompt"`

	Interrupt bool `json:"is_interrupt"`

	claudePayload
	codexPayload
	geminiPayload
	cursorPayload
}

// toolInput is the arguments of any governed built-in tool.
type toolInput struct {
	Command      *string `json:"command"`
	FilePath     string  `json:"file_path"`
	NotebookPath string  `json:"notebook_path"`
	Path         string  `json:"path"`
	DirPath      string  `json:"dir_path"`
	WorkDir      string  `json:"working_directory"`
	URL          string  `json:"url"`
	Prompt       string  `json:"prompt"`
	Name         string  `json:"name"`
	Skill        string  `json:"skill"`
	Server       string  `json:"server"`
	SubagentType string  `json:"subagent_type"`
	AgentType    string  `json:"agent_type"`
	AgentName    string  `json:"agent_name"`
	Socket       struct {
		URL string `json:"url"`
	} `json:"ws"`
	Include []string `json:"include"`
}

// decodePayload accepts half a surrogate pair, which JavaScript writes when it cuts a tool's output.
func decodePayload[T any](data []byte, into *T) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true))
}

// ReadHook reads what a hook that was installed for a provider received. The
// event is good for a Reply even when there is an error.
func ReadHook(installed capability.Provider, data []byte) (HookEvent, error) {
	var p payload
	// Cursor on Windows starts its payload with a byte order mark.
	err := decodePayload(bytes.TrimPrefix(data, []byte("\ufeff")), &p)
	event := HookEvent{
		Provider: p.caller(installed), Name: p.Event, Phase: phaseOf(p.Event), Session: p.Session, SessionFile: p.File,
		CallID: p.CallID, Dir: p.Dir, ToolName: p.Tool, Input: p.Input,
	}
	switch {
	case err != nil:
	case p.Event == "":
		err = errors.New("it names no event")
	case event.Phase == Started || event.Phase == Notice:
		event.Session = cmp.Or(p.Conversation, p.Session)
	case event.Provider == capability.Cursor:
		err = p.readCursor(&event)
	case event.Phase != Prompted && p.Tool == "":
		err = errors.New("it names no tool")
	case event.Provider == capability.Gemini:
		err = p.readGemini(&event)
	case event.Provider == capability.Codex:
		err = p.readCodex(&event)
	default:
		err = p.readClaude(&event)
	}
	if err != nil {
		return event, fault.New(fault.Invalid, "Interlock cannot read what %s sent to its hook: %v.", event.Provider.Title(), err)
	}
	return event, nil
}

// caller recognises a provider by what only it sends, because some run the hooks of others.
func (p *payload) caller(installed capability.Provider) capability.Provider {
	switch {
	case p.CursorVersion != "" || p.Conversation != "":
		return capability.Cursor
	case p.Turn != "":
		return capability.Codex
	case p.Event == "BeforeTool" || p.Event == "AfterTool" || p.Event == "BeforeAgent":
		return capability.Gemini
	}
	return installed
}

func phaseOf(event string) Phase {
	if event == "SubagentStart" { // only Cursor's, in lower case, can stop one
		return Notice
	}
	switch strings.ToLower(event) {
	case "", "pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution", "beforereadfile", "subagentstart":
		return Before
	case "userpromptsubmit", "userpromptexpansion", "beforeagent", "beforesubmitprompt":
		return Prompted
	case "permissionrequest":
		return Permission
	case "posttooluse", "posttoolusefailure", "aftertool", "aftershellexecution", "aftermcpexecution", "afterfileedit":
		return After
	case "sessionstart":
		return Started
	}
	return Notice
}

// describe sets the event's use from the arguments of a built-in tool of the given kind.
func (e *HookEvent) describe(kind UseKind) (toolInput, error) {
	var in toolInput
	if kind == Ungoverned {
		return in, nil
	}
	if err := decodePayload(e.Input, &in); err != nil {
		return in, fmt.Errorf("the arguments of %s: %w", e.ToolName, err)
	}
	use, missing := Use{Kind: kind}, ""
	switch kind {
	case RunsShell, RunsPowerShell:
		if in.Command == nil {
			missing = "command"
			break
		}
		use.Line = *in.Command
	case WritesFiles:
		if use.Paths = nonEmpty(in.FilePath, in.NotebookPath, in.Path); use.Paths == nil {
			missing = "file"
		}
	case ReadsFiles:
		use.Paths = nonEmpty(append(in.Include, in.FilePath, in.Path, in.DirPath)...)
	case UsesSkill:
		if use.Names = nonEmpty(strings.TrimPrefix(strings.TrimSpace(cmp.Or(in.Skill, in.Name)), "/")); use.Names == nil {
			missing = "skill"
		}
	case CallsMCP: // a built-in tool that reads a server's resources
		if use.Server = in.Server; use.Server == "" {
			missing = "server"
		}
	case Fetches:
		if use.URLs = nonEmpty(in.URL, in.Socket.URL); strings.HasSuffix(strings.ToLower(e.ToolName), "search") {
			use.URLs = []string{WebSearch}
		}
	case StartsAgent:
		use.Names = []string{cmp.Or(in.SubagentType, in.AgentType, in.AgentName, in.Name, "default")}
	}
	if missing != "" {
		return in, fmt.Errorf("the call of %s names no %s", e.ToolName, missing)
	}
	e.Use = use
	return in, nil
}

// moveTo applies the folder that a call names for itself.
func (e *HookEvent) moveTo(dir string) {
	if filepath.IsAbs(dir) {
		e.Dir = dir
	} else if dir != "" {
		e.Dir = filepath.Join(e.Dir, dir)
	}
}

// nativeShell is the kind of line that Codex, Gemini CLI and Cursor run, under one tool name everywhere.
func nativeShell() UseKind {
	if runtime.GOOS == "windows" {
		return RunsPowerShell
	}
	return RunsShell
}

func nonEmpty(values ...string) []string {
	if values = slices.DeleteFunc(values, func(value string) bool { return value == "" }); len(values) == 0 {
		return nil
	}
	return values
}

// mentioned returns, once each, the names that follow a sigil in a prompt. A
// sigil inside a word or a path does not count.
func mentioned(prompt string, sigil rune) Use {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_:.", r) }
	use := Use{Kind: MentionsSkill}
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return r != sigil && !inName(r) }) {
		names := strings.Split(word, string(sigil))[1:]
		if sigil == '/' && (len(names) != 1 || word[0] != '/') {
			continue
		}
		for _, name := range names {
			// "$greet." ends a sentence, and "$greet.now" may be one name or two.
			short, _, _ := strings.Cut(name, ".")
			use.Names = append(use.Names, nonEmpty(strings.TrimRight(name, ".:"), strings.TrimRight(short, ":"))...)
		}
	}
	slices.Sort(use.Names)
	use.Names = slices.Compact(use.Names)
	return use
}

func milliseconds(n float64) time.Duration { return time.Duration(n * float64(time.Millisecond)) }

// resultOfMCP reads the result of an MCP call that the provider passes on whole.
func resultOfMCP(response []byte) Result {
	var result struct {
		IsError bool `json:"isError"`
	}
	switch {
	case decodePayload(response, &result) != nil:
		return Ran
	case result.IsError:
		return Failed
	}
	return Succeeded
}

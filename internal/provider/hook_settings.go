package provider

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// hookName is what Interlock's entries are called in a provider's settings.
const hookName = "interlock"

// handler is one hook in a provider's settings. Each provider has some of the fields.
type handler struct {
	Name       string `json:"name,omitzero"`
	Type       string `json:"type,omitzero"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout"`
	OnFailure  string `json:"onFailure,omitzero"`
	FailClosed bool   `json:"failClosed,omitzero"`
}

// hookGroup is an item of an event's list, for every provider but Cursor.
type hookGroup struct {
	Hooks []handler `json:"hooks"`
}

// hookEvents lists the events that Interlock hooks. The first comes before every tool.
func hookEvents(p capability.Provider) []string {
	switch p {
	case capability.Claude:
		return []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptExpansion", "SessionStart"}
	case capability.Codex:
		return []string{"PreToolUse", "PostToolUse", "PermissionRequest", "UserPromptSubmit", "SessionStart"}
	case capability.Gemini:
		return []string{"BeforeTool", "AfterTool", "BeforeAgent", "SessionStart"}
	default:
		return []string{"preToolUse", "postToolUse", "postToolUseFailure", "beforeShellExecution", "beforeMCPExecution", "beforeSubmitPrompt", "sessionStart"}
	}
}

// newHandler makes the provider block an action when the hook that guards it fails.
func (m Machine) newHandler(p capability.Provider, event, line string) handler {
	guards := phaseOf(event) == Before || phaseOf(event) == Prompted
	h := handler{Type: "command", Command: line, Timeout: int64(hookTimeout.Seconds())}
	switch {
	case p == capability.Gemini && phaseOf(event) == Before:
		// Gemini CLI lets a call through when its hook dies in silence or times out. The hook has a
		// deadline of its own, which a computer that wakes from sleep may reach later than Gemini CLI's.
		h.Name, h.Timeout, h.Command = hookName, math.MaxInt32, m.failClosed(line)
	case p == capability.Gemini:
		h.Name, h.Timeout = hookName, hookTimeout.Milliseconds()
	case p == capability.Cursor:
		h.Type, h.FailClosed = "", guards
	case guards:
		h.OnFailure = "block"
	}
	return h
}

const (
	hookFailed   = "Interlock blocked this, because its hook failed."
	refuseFirst  = `echo '{"decision":"deny","reason":"` + hookFailed + `"}' >&2; exec 2>/dev/null; `
	orPowerShell = "; if ($LASTEXITCODE -ne 0) { [Console]::Error.WriteLine('" + hookFailed + "'); exit 2 }"
)

// failClosed returns a hook's line as one by which Gemini CLI blocks the call unless the hook answers. With
// nothing on standard output it takes its answer from standard error, so this holds if the shell is killed too.
func (m Machine) failClosed(line string) string {
	if m.hooksInPowerShell(capability.Gemini) {
		return line + orPowerShell
	}
	return refuseFirst + line + " || exit 2"
}

// bareLine undoes failClosed.
func bareLine(command string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(command, refuseFirst), " || exit 2"), orPowerShell)
}

// HooksFile returns the file that holds a provider's user-wide hooks.
func (m Machine) HooksFile(p capability.Provider) string {
	if p == capability.Claude || p == capability.Gemini {
		return filepath.Join(m.UserDir(p), "settings.json")
	}
	return filepath.Join(m.UserDir(p), "hooks.json")
}

// ownHandlers returns Interlock's handlers in an event's list. Cursor lists
// handlers; the others list groups of them.
func ownHandlers(p capability.Provider, list configfile.Node) []configfile.Node {
	handlers := list.Items()
	if p != capability.Cursor {
		handlers = nil
		for _, group := range list.Items() {
			handlers = append(handlers, group.Get("hooks").Items()...)
		}
	}
	return slices.DeleteFunc(handlers, func(h configfile.Node) bool { return !runsInterlock(h.Get("command").Text(), p) })
}

// installHooks changes Interlock's handlers where they stand and adds the rest
// at the end, because Codex knows a reviewed hook by its position.
func (m Machine) installHooks(file *configfile.Edit, p capability.Provider, line string) error {
	versioned := p == capability.Cursor && !file.Get("hooks").Exists() && !file.Get("version").Exists()
	for _, event := range hookEvents(p) {
		var err error
		var present handler
		switch want, own := m.newHandler(p, event, line), ownHandlers(p, file.Get("hooks", event)); {
		case len(own) > 0:
			if own[0].Decode(&present) != nil || present != want {
				file.Show(present.Command)
				err = file.Set(want, own[0].Path()...)
			}
		case p == capability.Cursor:
			err = file.Append(want, "hooks", event)
		default:
			err = file.Append(hookGroup{[]handler{want}}, "hooks", event)
		}
		if err != nil {
			return err
		}
	}
	if versioned {
		return file.Set(1, "version")
	}
	return nil
}

func removeHooks(file *configfile.Edit, p capability.Provider) error {
	// A "version" that follows hooks which are all Interlock's is the one that installHooks added.
	place := func(name string) int {
		return slices.IndexFunc(file.Get().Items(), func(member configfile.Node) bool { return member.Name() == name })
	}
	versioned := p == capability.Cursor && place("hooks") >= 0 && place("version") > place("hooks")
	for _, event := range file.Get("hooks").Items() {
		for _, own := range slices.Backward(ownHandlers(p, file.Get("hooks", event.Name()))) {
			path := own.Path()
			if p != capability.Cursor && len(file.Get(path[:len(path)-1]...).Items()) == 1 {
				path = path[:len(path)-2] // the whole group
			}
			if err := file.Retract(path...); err != nil {
				return err
			}
		}
	}
	if versioned && !file.Get("hooks").Exists() {
		return file.Retract("version")
	}
	return nil
}

package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
)

// Hooked returns the providers whose hooks Interlock can answer.
func Hooked() []capability.Provider {
	return []capability.Provider{capability.Claude, capability.Codex, capability.Gemini, capability.Cursor}
}

// Phase is the moment at which a provider runs its hook.
type Phase int

// The phases. Before is the zero value, so that a payload too broken to name
// its event is refused in the way that stops a tool.
const (
	Before     Phase = iota // a tool is about to run
	Prompted                // a person has typed something that may name a skill
	Permission              // the provider is about to show its own prompt
	After                   // a tool has run
	Started                 // a session has begun
	Notice                  // anything else
)

// UseKind says what a tool call does, in no provider's words.
type UseKind int

// The kinds of use, each with the fields of Use that describe it.
const (
	Ungoverned     UseKind = iota
	RunsShell              // Line
	RunsPowerShell         // Line
	WritesFiles            // Paths
	ReadsFiles             // Paths
	UsesSkill              // Names, of which there is one
	MentionsSkill          // Names and Paths: words of a prompt that may or may not be skills
	CallsMCP               // Server and Tool, or Joined
	Fetches                // URLs, or WebSearch
	StartsAgent            // Names, of which there is one
)

// WebSearch stands for the host of a provider's web search, so that a rule can name it.
const WebSearch = "web-search"

// Use is what an agent is doing.
type Use struct {
	Kind  UseKind
	Line  string
	Paths []string // as the agent wrote them
	URLs  []string
	Names []string

	Server string // as configured; empty where the provider does not tell
	Tool   string // as the provider spells it
	Joined string // "server__tool" in the provider's spelling, where it tells nothing more
}

// Result is how a tool call ended, as far as the provider tells.
type Result int

// The results.
const (
	Ran Result = iota // it ran, and the provider does not say how that went
	Succeeded
	Failed
	Interrupted
	NotRun // the provider, or a hook, refused it
)

// HookEvent is one payload of a hook.
type HookEvent struct {
	Provider    capability.Provider // the caller, which may be running another provider's hook
	Name        string              // the provider's name for the event
	Phase       Phase
	Session     string
	SessionFile string // where the provider keeps the session
	CallID      string // empty where the provider has none
	Dir         string // where relative paths start
	Root        string // the folder that the session works on, if the payload tells
	ToolName    string
	Input       jsontext.Value
	Use         Use

	Result   Result
	Error    string
	Duration time.Duration // zero if not reported
}

// Fingerprint is equal for the events of one call, whichever of them carry its
// id, and for identical calls in one session.
func (e HookEvent) Fingerprint() string {
	sum := sha256.New()
	use := e.Use
	_, _ = fmt.Fprintf(sum, "%s %q %d %q %q %q %q %q %q", e.Provider, e.Session, use.Kind, use.Line, use.Paths, use.URLs, use.Names, use.Tool, use.Joined)
	if use.Kind == CallsMCP {
		// Cursor names the server in only some of a call's events.
		if e.Provider != capability.Cursor {
			sum.Write([]byte(use.Server))
		}
		arguments := e.Input.Clone()
		_ = arguments.Format(jsontext.ReorderRawObjects(true)) // what cannot be formatted is left as it is
		sum.Write(arguments)
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// Stance is what a hook tells its provider.
type Stance int

// The stances.
const (
	Pass    Stance = iota // no objection: the provider's own prompts still apply
	Settle                // go ahead, without the provider's prompt
	Inquire               // ask in the provider's own terminal; only Claude Code does that safely
	Refuse
)

// Reply returns what the hook must print to take a stance on the event.
// Nothing is the reply wherever the provider takes silence as no objection.
func (e HookEvent) Reply(stance Stance, reason string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, reason) // invalid UTF-8 is replaced
	if stance == Inquire && (e.Provider != capability.Claude || e.Phase != Before) {
		stance = Refuse
	}
	switch e.Provider {
	case capability.Cursor:
		return cursorReply(e.Phase, stance, quoted)
	case capability.Gemini:
		return geminiReply(e.Phase, stance, quoted)
	case capability.Codex:
		return codexReply(e.Phase, stance, quoted)
	}
	return claudeReply(e.Phase, stance, quoted)
}

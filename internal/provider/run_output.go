package provider

import (
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
)

// Update is what one line of a run's output says.
type Update struct {
	Session string
	// Hooked is true if the provider has by now run its hooks for the session's start, or never will.
	Hooked bool
	Break  bool   // the text that follows is a new stretch of the reply
	Whole  bool   // Text is a complete message: no more of it follows
	Text   string // more of the reply
	Note   string // a remark of the program
	Ended  bool   // the turn is over; with a Failure, it failed
	// Failure is the provider's word on an error. Before the end, it may yet recover.
	Failure string
	Usage   Usage
	Servers []ServerReport
	// Ran, unless zero, says that a tool has run which the model asked for by that time. It
	// is told only of a provider that may go ahead when its hook gives no answer.
	Ran time.Time
}

// unexplained is the Failure of a turn that the provider ends without saying why.
const unexplained = "an error with no message"

// Output reads the lines that one run prints.
type Output struct {
	Provider capability.Provider

	streamed string // the id of the message whose text Claude Code has sent in pieces
	requests requests
	called   time.Time // when Gemini CLI's model last asked for a tool
}

// Read returns false for a line that is not in the provider's format, or is of a type that is not known.
func (o *Output) Read(line []byte) (u Update, known bool) {
	switch o.Provider {
	case capability.Claude:
		u, known = o.readClaude(line)
	case capability.Codex:
		u, known = readCodexLine(line)
	default:
		u, known = o.readGemini(line)
	}
	if n := u.Usage; min(n.Input, n.Output, n.CacheRead, n.CacheWrite, n.CostMicros) < 0 {
		u.Usage = Usage{} // it cannot be right, and so is Unknown
	}
	return u, known
}

// Trouble is a sort of failure that has a known remedy.
type Trouble int

// The troubles.
const (
	OtherTrouble Trouble = iota
	SignedOut
	UntrustedFolder
	SessionGone
)

// Recognise sorts a failure by its message, which is all that the providers give.
func Recognise(message string) Trouble {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(message), phrase) })
	}
	switch {
	case says("no conversation found with session", "no rollout found", "error resuming session"):
		return SessionGone
	case says("not running in a trusted directory"):
		return UntrustedFolder
	case says("/login", "not logged in", "authentication_failed", "401 unauthorized", "missing environment variable", "sign in again",
		"set an auth method", "must specify the gemini_api_key", "api key not valid", "error authenticating"):
		return SignedOut
	}
	return OtherTrouble
}

// SignInAdvice says how a person signs a provider in.
func SignInAdvice(p capability.Provider) string {
	switch p {
	case capability.Claude:
		return "Run `claude` in a terminal on that host, and type /login."
	case capability.Codex:
		return "Run `codex login` in a terminal on that host."
	}
	return "Run `gemini` in a terminal on that host, and choose a way to sign in."
}

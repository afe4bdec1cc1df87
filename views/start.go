package views

import (
	"slices"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/hook"
	"interlock/internal/journal"
)

// The steps of the first run, by their paths.
const (
	StartFound     = "/start/found"
	StartReview    = "/start/review"
	StartProviders = "/start/providers"
	StartService   = "/start/service"
	StartCall      = "/start/call"
)

// Progress is how far the first run has come. It is read from the station's
// state and stored nowhere, so work done on another page or in a terminal counts.
type Progress struct {
	Approved  int // servers and skills
	Waiting   int
	Standings []hook.Standing
	Service   bool            // it is installed
	Governed  []journal.Entry // the latest calls of agents that the gate decided
}

type startStep struct {
	Step
	done bool
}

func (p Progress) steps() []startStep {
	connected := slices.ContainsFunc(p.Standings, func(s hook.Standing) bool { return s.Current && !s.Untrusted })
	return []startStep{
		{Step{"What was found", StartFound}, p.Approved > 0 || connected || p.Service || p.finished()},
		{Step{"Review", StartReview}, p.Approved > 0},
		{Step{"Connect", StartProviders}, connected},
		{Step{"Keep it running", StartService}, p.Service},
		{Step{"First call", StartCall}, p.finished()},
	}
}

func (p Progress) finished() bool { return len(p.Governed) > 0 }

// Resume returns the step after the furthest one that is done. Those before it were skipped on purpose.
func (p Progress) Resume() Step {
	steps, next := p.steps(), 0
	for i, step := range steps {
		if step.done {
			next = min(i+1, len(steps)-1)
		}
	}
	return steps[next].Step
}

// onward returns the way from a step to the next, named for what taking it would mean.
func (p Progress) onward(from string) (next Step, done bool) {
	steps := p.steps()
	at := slices.IndexFunc(steps, func(s startStep) bool { return s.URL == from })
	if at == len(steps)-1 {
		return Step{"Go to Home", "/"}, steps[at].done
	}
	if steps[at].done || from == StartFound || from == StartReview && p.Waiting == 0 {
		return Step{"Continue", steps[at+1].URL}, true
	}
	return Step{"Skip this step", steps[at+1].URL}, false
}

// connected returns the providers that have Interlock's hooks in their settings.
func (p Progress) connected() []hook.Standing {
	return slices.DeleteFunc(slices.Clone(p.Standings), func(s hook.Standing) bool { return s.Line == "" })
}

// connectable returns the providers with hooks that are on this computer, or all of them if none is.
func (p Progress) connectable() []hook.Standing {
	hooked := slices.DeleteFunc(slices.Clone(p.Standings), func(s hook.Standing) bool { return s.State == hook.Unsupported })
	if present := slices.DeleteFunc(slices.Clone(hooked), func(s hook.Standing) bool { return !s.Present }); len(present) > 0 {
		return present
	}
	return hooked
}

// Finds is what one provider has.
type Finds struct {
	Provider capability.Provider
	Servers  catalog.Listing // the first of them
	Skills   int
}

// firstPrompt makes an agent run a command that changes nothing.
const firstPrompt = "Run the shell command: echo hello from Interlock"

// firstCall returns where to type what, so that the provider makes a call.
func firstCall(p capability.Provider) (where, text string) {
	const terminal, quoted = "In a terminal:", `"` + firstPrompt + `"`
	switch p {
	case capability.Claude:
		return terminal, "claude -p " + quoted
	case capability.Codex:
		return terminal, "codex " + quoted
	case capability.Gemini:
		return terminal, "gemini -i " + quoted
	default:
		return "In a new chat with its agent:", firstPrompt
	}
}

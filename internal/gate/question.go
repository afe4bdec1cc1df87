package gate

import (
	"context"

	"interlock/internal/fault"
	"interlock/internal/policy"
)

// Asker gets a person's answer to an action.
type Asker interface {
	// Ask returns within the action's Hold. An error means Deny and, if it is
	// written for people, says why.
	Ask(ctx context.Context, question Question) (Answer, error)
}

// Question is an action whose verdict is Ask.
type Question struct {
	Action
	Verdict  policy.Verdict
	Revision int64
}

// Choice is what a person answers.
type Choice string

// The choices.
const (
	Once    Choice = "once"
	Session Choice = "session" // also whatever "always" would allow, for the rest of the caller's session
	Always  Choice = "always"  // and save the narrowest rules that allow it
	Deny    Choice = "deny"
)

// What an Asker may return without a person.
const (
	pending   Choice = "pending"   // the hold is over, and the Ask stays open
	overtaken Choice = "overtaken" // the settings now decide it
)

// Answer ends a wait.
type Answer struct {
	Choice Choice
	By     string
	Note   string // for the agent
}

func (a Answer) decision() policy.Decision {
	if a.Choice == Deny {
		return policy.Deny
	}
	return policy.Allow
}

func (a Answer) describe() string {
	var text string
	switch a.Choice {
	case Once:
		text = "Allowed once by " + a.By + "."
	case Session:
		text = "Allowed for this session by " + a.By + "."
	case Always:
		text = "Allowed from now on by " + a.By + "."
	default:
		text = "Denied by " + a.By + "."
	}
	if a.Note != "" {
		text += " Their note: " + a.Note
	}
	return text
}

// Nobody is the Asker of a process that runs while the station does not.
type Nobody struct{}

// Ask denies, and names the way out.
func (Nobody) Ask(context.Context, Question) (Answer, error) {
	return Answer{}, fault.New(fault.Unavailable, "Interlock is not running, so nobody can be asked. Have the person start it with `interlock serve`, then try again.")
}

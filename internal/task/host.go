package task

import (
	"context"
	"fmt"
	"math"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

// Host is a computer that runs messages. Any call may reach it twice, late or out of order.
type Host interface {
	// Check returns all that stands in the way of a run there, as things are now.
	Check(ctx context.Context, need Need) ([]Cause, error)
	// Deliver has the message run, unless the host was given it before. It does not
	// wait for the run: a refusal, like all else, comes back as [Progress]. After an
	// error the message may or may not have arrived.
	Deliver(ctx context.Context, delivery Delivery) error
	// Stop ends the message's run. A message that has yet to arrive will never run.
	Stop(ctx context.Context, message string) error
}

// Need is what a run requires of its host.
type Need struct {
	Project    string              `json:"project"`
	Provider   capability.Provider `json:"provider"`
	Selections []catalog.Ref       `json:"selections,omitempty"`
}

// Delivery is one message for a host to run.
type Delivery struct {
	Need
	Task      string  `json:"task"`
	Execution string  `json:"execution"`
	Message   string  `json:"message"`
	Author    string  `json:"author"`
	Model     string  `json:"model,omitzero"`
	Session   Session `json:"session,omitzero"` // the one to resume
	Text      string  `json:"text"`
	History   string  `json:"history,omitzero"` // the conversation so far, for a session that does not know it
	// Unfinished is how many of History's last bytes tell of runs that were cut short.
	Unfinished int `json:"unfinished,omitzero"`
}

// Progress is all that a host knows of a message. Of several, only the one with the
// highest Version counts, so any but the last may be lost.
type Progress struct {
	Message string  `json:"message"`
	Session Session `json:"session,omitzero"`
	State
}

const lastVersion = math.MaxInt64

// lastWord ends a message without knowing what was reported of it before.
func lastWord(message string, status Status, why *Cause) Progress {
	return Progress{Message: message, State: State{Status: status, Version: lastVersion, Cause: why}}
}

func cause(code Code, layer capability.Layer, format string, args ...any) *Cause {
	return &Cause{code, layer, fmt.Sprintf(format, args...)}
}

package upstream

import (
	"time"

	"interlock/internal/capability"
)

// State says where a server is in its life.
type State string

// The states. A server that is stopped or has failed starts at its next use.
const (
	Stopped  State = "stopped"
	Starting State = "starting"
	Running  State = "running"
	Failed   State = "failed"
)

// Status is a server's state with its evidence.
type Status struct {
	State    State
	Since    time.Time // zero if it was never started
	PID      int       // 0 unless it is a running local process
	Restarts int       // starts that followed a failure
	Failure  *Failure  // why it last failed; nil once it runs again
	Info     Info      // from its latest handshake
}

// Info is what a server says of itself.
type Info struct {
	Name         string `json:"name,omitempty"`
	Title        string `json:"title,omitempty"`
	Version      string `json:"version,omitempty"`
	Protocol     string `json:"protocol,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Offers       Offers `json:"offers"`
}

// Offers are the features that a server declares.
type Offers struct {
	Tools         bool `json:"tools,omitzero"`
	Prompts       bool `json:"prompts,omitzero"`
	Resources     bool `json:"resources,omitzero"`
	Subscriptions bool `json:"subscriptions,omitzero"`
	Completions   bool `json:"completions,omitzero"`
	Logging       bool `json:"logging,omitzero"`
	ListChanges   bool `json:"list_changes,omitzero"`
}

// Event reports that a server's state, or one of its lists, has changed.
type Event struct {
	ID     capability.Digest
	Status Status
	// Listing is set when the server has initialized, and whenever it lists other tools than before.
	Listing *Listing
	// Changed is set, to the server's notification, when it announces that a list has changed.
	Changed string
}

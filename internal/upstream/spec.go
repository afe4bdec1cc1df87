// Package upstream is the client side of MCP. It starts and supervises servers
// of either era, and hides from its callers which era and transport each one has.
package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"interlock/internal/capability"
)

// Spec is everything needed to reach a server. It holds secrets in clear.
type Spec struct {
	ID     capability.Digest // the identity under which it is reported and stopped
	Config capability.Server // with its placeholders expanded
	Tokens TokenSource       // nil unless a remote server may need signing in to

	// Verify, if set, runs before every start. Its error, which may be shown,
	// prevents the start.
	Verify func() error
}

// key is equal for specs that may share one process.
func (s Spec) key() [sha256.Size]byte {
	c := s.Config
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q %q", s.ID, c.Transport, c.Command, c.Args, c.Dir, c.URL, c.Env, c.Headers))
}

// TokenSource supplies a remote server's bearer token. Its errors may be shown.
type TokenSource interface {
	// Token returns the token to send, or "" while nobody has signed in.
	Token(ctx context.Context) (string, error)

	// Refused is told that the server turned a request away. It reports
	// whether Token now has a better token, with which the request is sent
	// once more.
	Refused(ctx context.Context, challenge Challenge) (retry bool)
}

// Challenge is a remote server's demand for credentials.
type Challenge struct {
	Status       int      // 401 or 403
	Authenticate []string // its WWW-Authenticate headers
	Token        string   // the token that it refused, if one was sent
	Final        bool     // the request was sent once more already, and is now given up
}

// Failure is a request that got no answer from the server. An answer that is
// an error is a *wire.Error instead.
type Failure struct {
	Layer   capability.Layer
	Message string // redacted; may be shown
	Output  string // the last words of a server that ended: for people, not for agents
	Unknown bool   // the server may have acted on the request, so it must not be repeated
	SignIn  bool   // the server wants credentials

	unreachable bool
}

func (f *Failure) Error() string {
	if f.Output != "" {
		return f.Message + " Its last output:\n" + f.Output
	}
	return f.Message
}

// asFailure returns a copy of err's Failure, or a new one in the transport layer.
func asFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return new(*failure)
	}
	return failed("%v", err)
}

func failed(format string, args ...any) *Failure {
	return &Failure{Layer: capability.LayerTransport, Message: fmt.Sprintf(format, args...)}
}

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

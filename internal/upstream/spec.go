// Package upstream is the client side of MCP. It starts and supervises servers
// of either era, and hides from its callers which era and transport each one has.
package upstream

import (
	"context"
	"crypto/sha256"
	"fmt"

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

package upstream

import (
	"errors"
	"fmt"

	"interlock/internal/capability"
)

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

// unknown marks a failure that came after the request had left.
func unknown(err error) *Failure {
	failure := asFailure(err)
	failure.Unknown = true
	return failure
}

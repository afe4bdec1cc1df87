// Package fault holds the errors that are written for people. Any other error
// is private: pages, the API and tools log it and report only that it happened.
package fault

import (
	"errors"
	"fmt"
)

// Kind says whose move it is after an error.
type Kind int

// The kinds of error. Internal is the kind of every error that is not an *Error.
const (
	Internal        Kind = iota
	Invalid              // the input is wrong
	Unauthenticated      // nobody is signed in
	Forbidden            // the actor's role does not permit it
	NotFound             // there is no such thing
	Conflict             // the present state does not permit it
	Limit                // a stated limit is reached
	Unavailable          // something that the operation needs is not working
)

// Error is a failure with a message that may be shown as it is.
type Error struct {
	Kind    Kind
	Field   string // the input that it concerns, if one
	Message string // one or more sentences: the cause, then what to do
}

func (e *Error) Error() string { return e.Message }

// New returns an error of the given kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Field returns an Invalid error that belongs beside the named input.
func Field(field, format string, args ...any) error {
	return &Error{Kind: Invalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Public returns what may be shown of err.
func Public(err error) *Error {
	if public, ok := errors.AsType[*Error](err); ok {
		return public
	}
	return &Error{Message: "Interlock could not complete this. Its log has the cause."}
}

// Is reports whether err is of the given kind.
func Is(err error, kind Kind) bool {
	return err != nil && Public(err).Kind == kind
}

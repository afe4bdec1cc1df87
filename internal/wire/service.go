package wire

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
)

// Service is what the endpoint serves. It knows neither transports nor eras.
//
// An *Error reaches the client as it is. The message of a *fault.Error or a
// *gate.Refusal reaches it as a tool's failed result, or else as an error. Any
// other error is logged and reported as an internal one.
type Service interface {
	// Tools returns the definitions that the caller may see, in a stable
	// order. The slice may be shared: nobody changes it.
	Tools(ctx context.Context, caller Caller) ([]jsontext.Value, error)

	// Execution returns the caller that a Task's run is, or false if no run has the token now.
	Execution(token string) (Caller, bool)

	// Instructions returns what the caller's model should know of the tools, or "".
	Instructions(caller Caller) string

	// Handle answers CallTool, ListPrompts, GetPrompt, ListResources,
	// ListTemplates, ReadResource and Complete.
	Handle(ctx context.Context, request *Request) (Object, error)

	// Area returns the area whose closing cancels the request, or "" if none does.
	Area(request *Request) capability.AreaID

	// Subscribe calls updated, which must not block, with the parameters of
	// each ResourceUpdated for uri until stop is called.
	Subscribe(ctx context.Context, caller Caller, uri string, updated func(Object)) (stop func(), err error)

	// Watch calls changed, which must not block, with ToolsChanged,
	// PromptsChanged or ResourcesChanged until stop is called.
	Watch(changed func(notification string)) (stop func())

	// Suspend ends what only clients keep alive. The endpoint calls it once
	// its port is closed and its calls are cancelled.
	Suspend()
}

// Caller is who made a request, as far as the endpoint can tell.
type Caller struct {
	Project string // the id of the project whose key is in the URL; empty for the bare URL
	Modern  bool   // whether it speaks the modern era
	Client  string // the name that the client claims
	Session string // safe to show; empty in the modern era, which has no sessions
	Run     Run
}

// Run is the Task's run that a caller's token belongs to. It is zero for any other caller.
type Run struct {
	Provider                 capability.Provider
	Task, Execution, Message string
}

// Request is a client's request, less what only its era needs.
type Request struct {
	Method string
	Params Object
	Caller Caller
	Peer   Peer        // never nil
	Header http.Header // set when the client's era mirrors arguments in headers

	// Running is set by the service once the action is under way. From then
	// on, a legacy client's dropped connection no longer cancels it.
	Running atomic.Bool
}

// Peer is the way back to the client while its request is being answered.
type Peer interface {
	// Abilities says which questions the client can answer.
	Abilities() Abilities

	// LogLevel says which log messages it wants.
	LogLevel() LogLevel

	// Notify sends a notification ahead of the result.
	Notify(method string, params Object)

	// Ask returns the client's answers under the questions' keys. A client
	// may leave some out.
	Ask(ctx context.Context, questions []Question) (Object, error)
}

// ErrNoStream is the error of a question that never left, since the request has no open stream.
var ErrNoStream = &Error{Code: CodeInternal, Message: "The client cannot be asked: it has no open stream."}

// TextResult is the result of a tool that returns text.
func TextResult(text string) Object {
	block := Object{{"type", Quote("text")}, {"text", Quote(text)}}
	return Object{{"content", Array([]jsontext.Value{block.Encode()})}}
}

// ErrorResult is the result of a tool that failed in a way the model should read.
func ErrorResult(text string) Object {
	return append(TextResult(text), Member{"isError", jsontext.Value("true")})
}

// UnknownTool is the error for a tool that does not exist, and therefore for
// every tool that is absent.
func UnknownTool(name string) *Error {
	return Errorf(CodeInvalidParams, "Unknown tool: %.128s", name)
}

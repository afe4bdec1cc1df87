package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Message is a JSON-RPC request, notification or response.
type Message struct {
	ID     jsontext.Value // nil in a notification
	Method string         // empty in a response
	Params Object
	Result Object
	Error  *Error
}

// Error is a JSON-RPC error. Whoever receives one may see all of it.
type Error struct {
	Code    int
	Message string
	Data    jsontext.Value
}

func (e *Error) Error() string { return e.Message }

// The error codes of JSON-RPC and MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeUnknownMethod      = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeUnknownResource    = -32002
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Errorf returns an error with that code.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// IsRequest reports whether the message expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Parse reads what a server sent, as leniently as its own clients would. The
// message goes on sharing data's bytes.
func Parse(data []byte) (*Message, error) {
	m, _, err := parse(data, true)
	return m, err
}

// ParseStrict reads what a client sent. It refuses whatever two readers could
// understand differently, so that a server acts on exactly what was judged.
func ParseStrict(data []byte) (*Message, *Error) {
	if len(data) == 0 || !utf8.Valid(data) {
		return nil, Errorf(CodeParse, "The request is empty or not UTF-8.")
	}
	m, version, err := parse(data, false)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, Errorf(CodeParse, "The request is not JSON: the fault is at byte %d.", syntax.ByteOffset)
	}
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, Errorf(CodeInvalidRequest, "The request repeats a key within one object.")
	case err != nil:
		return nil, Errorf(CodeInvalidRequest, "The request is not a JSON-RPC message: %v.", err)
	case version != "2.0":
		return nil, Errorf(CodeInvalidRequest, `The request lacks "jsonrpc": "2.0".`)
	case m.IsRequest() && m.ID.Kind() != '"' && m.ID.Kind() != '0':
		return nil, Errorf(CodeInvalidRequest, "A request's id is a string or a number.")
	}
	for _, member := range m.Params {
		for _, name := range [...]string{"name", "arguments", "uri", "ref", "_meta", "requestState", "inputResponses"} {
			if member.Name != name && strings.EqualFold(member.Name, name) {
				return m, Errorf(CodeInvalidParams, "The parameter %q must be spelled %q.", member.Name, name)
			}
		}
	}
	return m, nil
}

func parse(data []byte, allowRepeats bool) (m *Message, version string, err error) {
	r := newReader(data, allowRepeats)
	defer r.release()
	m = new(Message)
	err = r.members(func(name string) (err error) {
		var value jsontext.Value
		switch null := r.PeekKind() == 'n'; {
		case name == "params" && !null:
			m.Params, err = r.object()
		case name == "result" && !null:
			m.Result, err = r.object()
		case name == "error" && !null:
			m.Error, err = r.failure()
		default:
			value, err = r.value()
		}
		switch name {
		case "id":
			m.ID = value
		case "method":
			m.Method = Unquote(value)
		case "jsonrpc":
			version = Unquote(value)
		}
		return err
	})
	if err == nil {
		err = r.end()
	}
	if err == nil && m.Method == "" && m.ID == nil && m.Error == nil {
		err = errors.New("it has neither a method nor an id")
	}
	if err != nil {
		return nil, "", err
	}
	return m, version, nil
}

func (r *reader) failure() (*Error, error) {
	object, err := r.object()
	code, convErr := strconv.Atoi(string(object.Get("code")))
	if convErr != nil {
		code = CodeInternal
	}
	return &Error{Code: code, Message: object.Text("message"), Data: object.Get("data")}, err
}

// Append appends the message to dst, on one line.
func (m *Message) Append(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		dst = append(append(dst, `,"id":`...), m.ID...)
	}
	switch {
	case m.Method != "":
		dst = appendQuoted(append(dst, `,"method":`...), m.Method)
		if m.Params != nil {
			dst = m.Params.Append(append(dst, `,"params":`...))
		}
	case m.Error != nil:
		if m.ID == nil {
			dst = append(dst, `,"id":null`...)
		}
		failure := Object{{"code", strconv.AppendInt(nil, int64(m.Error.Code), 10)}, {"message", Quote(m.Error.Message)}}
		if m.Error.Data != nil {
			failure = append(failure, Member{"data", m.Error.Data})
		}
		dst = failure.Append(append(dst, `,"error":`...))
	default:
		dst = m.Result.Append(append(dst, `,"result":`...))
	}
	blankLineBreaks(dst[start:])
	return append(dst, '}')
}

// blankLineBreaks relies on a raw line break in JSON being white space.
func blankLineBreaks(data []byte) {
	for _, c := range []byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, c)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
}

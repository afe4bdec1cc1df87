// Package courier carries a hook's payload to the running server and its reply back.
//
// Every tool call of an agent starts this program, and most of a Go program's
// start is the initialisation of its packages. Go initialises a package as soon
// as its imports are, so this one, which imports next to nothing, runs before
// the rest, and when the server answers it ends the process there. It must
// never import a package that imports "unicode", as "strings" and "fmt" do.
package courier

import (
	"errors"
	"io"
	"os"
	"time"
)

// MaxPayload is the size of the largest payload that a hook reads.
const MaxPayload = 64 << 20

// TokenVariable is set in the environment of a Task's run.
const TokenVariable = "INTERLOCK_EXECUTION"

// DefaultWait is how long an Ask is held when the hook's command does not say.
// It is below the shortest time-out that a provider has by default.
const DefaultWait = 45 * time.Second

// Why a request got no reply. Only after ErrNoServer is it certain that nothing was decided.
var (
	ErrNoServer = errors.New("no server is listening")
	ErrLost     = errors.New("the server did not answer")
	ErrTooLarge = errors.New("the payload is larger than 64 MiB")
)

// Request is one run of a hook.
type Request struct {
	Provider string        // the one that the hook was installed for
	Wait     time.Duration // how long an Ask may be held
	Terminal bool          // an Ask goes to Claude Code's own prompt
	Root     string        // the folder that the session started in, if only the process knows it
	Token    string        // of the Task's run that the session belongs to, if it does
	Payload  []byte
}

// early is what became of the attempt that init made, if it made one.
var early struct {
	data    string
	request Request
	err     error
}

// Undelivered returns the data folder and the request of a hook that the start of
// this process recognised, and could get no reply to.
func Undelivered() (data string, request Request, ok bool) {
	return early.data, early.request, early.err != nil
}

func init() {
	data, request, ok := parse(os.Args[1:])
	if !ok {
		return
	}
	reply, err := Deliver(data, &request, os.Stdin)
	if err != nil {
		early.data, early.request, early.err = data, request, err
		prepareShortLife()
		return
	}
	Exit(reply)
}

// Exit prints a hook's reply and ends the process.
func Exit(reply []byte) {
	if _, err := os.Stdout.Write(reply); err != nil {
		println("interlock: cannot write the hook's reply")
		os.Exit(2) // with a message, this blocks the call in every provider
	}
	os.Exit(0)
}

// parse accepts the command that connect writes, and leaves any other spelling to the command line proper.
func parse(args []string) (data string, request Request, ok bool) {
	if len(args) < 2 || args[0] != "hook" || args[1] == "" || args[1][0] == '-' {
		return "", request, false
	}
	data, request = os.Getenv("INTERLOCK_DATA"), Request{Provider: args[1], Wait: DefaultWait}
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		var err error
		switch {
		case rest[0] == "--ask-in-terminal":
			request.Terminal = true
		case rest[0] == "--data" && len(rest) > 1:
			data, rest = rest[1], rest[1:]
		case rest[0] == "--wait" && len(rest) > 1:
			if request.Wait, err = time.ParseDuration(rest[1]); err != nil {
				return "", request, false
			}
			rest = rest[1:]
		default:
			return "", request, false
		}
	}
	absolute := len(data) > 1 && (os.IsPathSeparator(data[0]) || data[1] == ':')
	return data, request, absolute
}

// Deliver completes the request from the environment and from input, and
// returns the reply of the server of a data folder. A request is sent at most
// once: if the start of the process already tried, Deliver reports how that failed.
func Deliver(data string, request *Request, input io.Reader) ([]byte, error) {
	if early.err != nil {
		*request = early.request
		return nil, early.err
	}
	request.Root, request.Token = sessionRoot(request.Provider), os.Getenv(TokenVariable)
	var err error
	if request.Payload, err = io.ReadAll(io.LimitReader(input, MaxPayload+1)); err != nil {
		return nil, err
	}
	if len(request.Payload) > MaxPayload {
		return nil, ErrTooLarge
	}
	return Send(data, *request)
}

// sessionRoot matters where a payload's folder is one that the agent has chosen.
func sessionRoot(provider string) string {
	switch provider {
	case "claude":
		return os.Getenv("CLAUDE_PROJECT_DIR")
	case "codex":
		dir, _ := os.Getwd()
		return dir
	}
	return ""
}

// Send returns the reply of the server of a data folder.
func Send(data string, request Request) ([]byte, error) {
	conn, err := Reach(data, dial)
	if err != nil {
		return nil, ErrNoServer
	}
	defer conn.Close()
	if _, err := conn.Write(request.frames()); err != nil {
		return nil, ErrLost
	}
	reply, err := readFrame(conn)
	if err != nil {
		return nil, ErrLost
	}
	return reply, nil
}

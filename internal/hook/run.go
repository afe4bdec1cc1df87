package hook

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/go-json-experiment/json"

	"interlock/internal/fault"
	"interlock/internal/hook/courier"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Opener opens the station for a process that is not its server. leave writes what is still to be written.
type Opener func(context.Context) (s *Service, leave func() error, err error)

// Run is the whole of a hook process: it returns what to print for the payload in
// input. The server of the data folder answers or, only if there is none to
// connect to, the station that open opens.
func Run(ctx context.Context, data string, request courier.Request, input io.Reader, open Opener) []byte {
	reply, err := courier.Deliver(data, &request, input)
	switch {
	case err == nil:
		return reply
	case !errors.Is(err, courier.ErrNoServer):
		return fail(request, fault.New(fault.Unavailable, "The hook failed: %v.", err))
	}
	go rehearse()
	ctx, cancel := context.WithTimeout(ctx, 2*decidingTime)
	defer cancel()
	return respond(request, data, func(c *call) (answer, error) {
		s, leave, err := open(ctx)
		if err != nil {
			return answer{}, err
		}
		defer func() {
			if err := leave(); err != nil { // an action's row is on disk already
				slog.Error("cannot close the station", "error", err)
			}
		}()
		s.twins.acrossProcesses = true
		return s.answer(ctx, c)
	})
}

// rehearse builds, on another core while SQLite opens, what a process builds when it first
// reads the settings, decides a command and writes a row. Its results are of no use.
func rehearse() {
	rules := policy.Policy{}.With(policy.Shell, policy.Rule{Name: "git", Decision: policy.Allow})
	_, _ = json.Marshal(&settings.Config{Policy: rules, Projects: make([]settings.Project, 1)})
	(policy.Stack{}).Decide(policy.Action{Category: policy.Shell, Line: "git status > /dev/null"})
	_, _ = json.Marshal(&journal.Event{Uses: make([]journal.Identity, 1)})
}

// fail returns the refusal, in the caller's dialect, of a request that cannot be decided.
func fail(request courier.Request, cause error) []byte {
	c, _ := read(request) // the cause stands, whatever the payload is
	return c.failure(cause)
}

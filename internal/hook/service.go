// Package hook answers the hooks of coding apps, installs them, and tells from
// evidence whether they are enforcing.
package hook

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/gate"
	"interlock/internal/hook/courier"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/task"
	"interlock/internal/vault"
)

// Service is the hooks of one station. The server and a hook that finds no
// server answer with the same one.
type Service struct {
	Installer
	Settings *settings.Settings
	Journal  *journal.Journal
	Vault    *vault.Vault
	Gate     *gate.Gate
	Catalog  *catalog.Catalog
	Fleet    *fleet.Fleet // nil in a process that does not serve
	Endpoint Endpoint     // nil in a process that does not serve it
	Runner   *task.Runner // likewise

	twins turns
}

// call is one run of a hook.
type call struct {
	provider.HookEvent
	via      string    // which installed hook was run, and for which event
	borrowed bool      // the caller is running another provider's hook
	terminal bool      // an Ask goes to Claude Code's own prompt
	until    time.Time // when an Ask has waited long enough

	token    string
	run      *task.Live // the Task's run that has the token
	headless bool       // the session is that run's own, and nobody could answer its provider's prompts
}

// answer is a stance with its reason.
type answer struct {
	stance provider.Stance
	reason string
}

func read(request courier.Request) (*call, error) {
	installed := capability.Provider(request.Provider)
	event, err := provider.ReadHook(installed, request.Payload)
	c := &call{
		HookEvent: event, via: request.Provider + " " + event.Name, borrowed: event.Provider != installed,
		terminal: request.Terminal && event.Provider == capability.Claude && event.Phase == provider.Before,
		until:    time.Now().Add(request.Wait), token: request.Token,
	}
	if c.Root == "" && !c.borrowed {
		c.Root = request.Root
	}
	return c, cmp.Or(CheckProvider(installed), err)
}

// Answer returns what the hook must print. Whatever goes wrong, that is a refusal with a reason.
func (s *Service) Answer(ctx context.Context, request courier.Request) []byte {
	return respond(request, s.Data, func(c *call) (answer, error) { return s.answer(ctx, c) })
}

// respond reads the request and, if it is any of Interlock's business, has it decided.
func respond(request courier.Request, data string, decide func(*call) (answer, error)) (reply []byte) {
	c := &call{HookEvent: provider.HookEvent{Provider: capability.Provider(request.Provider)}}
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a hook's answer panicked", "cause", cause, "stack", string(debug.Stack()))
			reply = c.failure(fault.New(fault.Unavailable, "It met a fault of its own while deciding."))
		}
	}()
	c, err := read(request)
	var given answer
	if err == nil && (c.counted() || c.concerns(data)) {
		given, err = decide(c)
	}
	switch {
	case err != nil:
		return c.failure(err)
	case c.Name == probeEvent:
		return []byte(probeReply)
	}
	return c.Reply(given.stance, given.reason)
}

func (s *Service) answer(ctx context.Context, c *call) (answer, error) {
	s.joinRun(c)
	switch c.Phase {
	case provider.Notice:
		return answer{}, nil
	case provider.Started:
		return answer{}, s.noteSession(ctx, c)
	default:
	}
	if c.Provider == capability.Cursor {
		if s.leftToItsOwnEvent(c) {
			return answer{}, nil
		}
		done, err := s.twins.take(ctx, s.Data, c.Fingerprint())
		if err != nil {
			return answer{}, err
		}
		defer done()
	}
	if err := s.confirmRoot(ctx, c); err != nil {
		return answer{}, err
	}
	actions, err := s.actions(ctx, c)
	if err != nil {
		return answer{}, err
	}
	var given answer
	for _, action := range actions {
		switch c.Phase {
		case provider.After:
			err = s.report(ctx, c, action)
		case provider.Permission:
			given, err = s.permission(ctx, c, action)
		default:
			given, err = s.admit(ctx, c, action)
		}
		if err != nil || given.stance == provider.Refuse {
			return given, err
		}
	}
	if c.run != nil && c.counted() {
		c.run.Passed()
	}
	return given, nil
}

func (s *Service) admit(ctx context.Context, c *call, action gate.Action) (answer, error) {
	if c.Provider == capability.Cursor {
		if given, found, err := s.twin(ctx, action); found || err != nil {
			return given, err
		}
	}
	action.Hold, action.LeaveAsk = max(time.Until(c.until), time.Millisecond), c.terminal
	ticket, err := s.Gate.Begin(ctx, action)
	switch {
	case err != nil:
		return refusal(err.Error(), s.judge(action)), nil
	case ticket.Decision == policy.Ask:
		return answer{provider.Inquire, "Interlock: " + ticket.Reason}, nil
	case ticket.Settled || c.headless:
		return answer{provider.Settle, "Interlock: " + ticket.Reason}, nil
	}
	return answer{}, nil
}

// judge is the gate's decision, without asking or recording.
func (s *Service) judge(action gate.Action) policy.Verdict { return action.Judge(s.Settings.View()) }

func (s *Service) report(ctx context.Context, c *call, action gate.Action) error {
	outcome := journal.Outcome{Result: journal.Ran, Detail: c.Error, Micros: c.Duration.Microseconds()}
	switch c.Result {
	case provider.NotRun:
		return nil
	case provider.Succeeded:
		outcome.Result = journal.Success
	case provider.Failed:
		outcome.Result, outcome.Layer = journal.Error, capability.LayerExecution
	case provider.Interrupted:
		outcome.Result = journal.Cancelled
	case provider.Ran:
	}
	return s.Gate.Report(context.WithoutCancel(ctx), action, outcome)
}

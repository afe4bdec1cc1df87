package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/proc"
	"interlock/internal/provider"
)

// errStopped is the cause of a run's context when a person has ended it.
var errStopped = errors.New("stopped")

// run is one message on its way through a provider.
type run struct {
	*Runner
	Delivery
	stop    context.CancelCauseFunc
	crowded bool

	site    site
	lease   Lease
	granted []string
	usage   proc.Usage

	changing sync.Mutex // guards the rest while the provider runs
	changed  bool       // since the last report
	reply    reply
	state    Progress
}

func (r *run) caller() journal.Caller {
	return journal.Caller{Provider: r.Provider, Project: r.Project, Task: r.Task, Execution: r.Execution, Message: r.Message}
}

// perform runs the message, and returns its last report.
func (r *run) perform(ctx context.Context) Progress {
	action := gate.Action{Caller: r.caller(), Name: r.Provider.Title(), Arguments: []byte("A message from " + r.Author), Decide: sentByAPerson}
	action.Route = journal.RouteTask
	err := r.prepare(ctx)
	if r.lease.Close != nil {
		defer r.lease.Close()
	}
	if err != nil {
		r.conclude(Refused, cmp.Or(context.Cause(ctx), err))
		if why := r.state.Cause; why != nil {
			if err := r.Gate.Reject(ctx, action, why.Text); err != nil {
				slog.Error("cannot record the refusal of a message", "error", err)
			}
		}
		return r.progress()
	}
	action.Subject.Env.Dir, action.Cost.Observed = r.site.folder, r.lease.URL == ""
	ticket, err := r.Gate.Begin(ctx, action)
	if err != nil {
		r.conclude(Refused, cause(CauseDenied, capability.LayerPolicy, "%v", err))
		return r.progress()
	}
	r.state.Status, r.state.Started = Running, time.Now()
	if off := r.site.leftOff; len(off) > 0 && r.Session.ID == "" {
		r.reply.note("Not started from the project's .mcp.json: " + strings.Join(off, ", ") + ". To use one, select it for a message, or allow it on its card.")
	}
	if err = r.attempt(ctx); errors.Is(err, errSessionGone) {
		r.reply.note(r.Provider.Title() + " no longer has this session. A new one was started, and told of the conversation so far.")
		r.Session = Session{}
		err = r.attempt(ctx)
	}
	r.conclude(Failed, err)
	r.state.Ended, r.state.Used = time.Now(), used(context.WithoutCancel(ctx), r.Journal, r.Message, r.Selections)
	ticket.Finish(r.outcome())
	// What a run has spent is on disk before anybody is told that it has ended.
	if err := r.Journal.Flush(context.WithoutCancel(ctx)); err != nil {
		slog.Error("cannot record the outcome of a run yet", "error", err)
	}
	return r.progress()
}

func sentByAPerson(policy.Stack, policy.Action) policy.Verdict {
	return policy.Verdict{Decision: policy.Allow, Reason: "A person sent it. Each of its calls is decided by itself."}
}

// prepare checks all that can be checked before the provider starts.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.Accepts != nil {
		if err := r.Accepts(); err != nil {
			return declined(err)
		}
	}
	if r.crowded {
		return cause(CauseDeclined, capability.LayerExecution, "%d runs are under way on this host, which is its limit. Send this again when one has ended.", MaxRuns)
	}
	if r.site, err = r.survey(ctx, r.Need); err != nil {
		return err
	}
	if len(r.site.missing) > 0 {
		all := r.site.missing[0]
		for _, other := range r.site.missing[1:] {
			all.Text += "\n" + other.Text
		}
		return &all
	}
	if err := r.Program.KeepProgram(); err != nil {
		return because(CauseHooks, err)
	}
	if r.Environment != nil {
		if r.granted, err = r.Environment(ctx, r.caller()); err != nil {
			return because(CauseEnvironment, err)
		}
	}
	if r.Models != nil {
		lease, err := r.Models(ctx, r.caller())
		if err != nil {
			return because(CauseEnvironment, err)
		} else if lease != nil {
			r.lease = *lease
		}
	}
	return context.Cause(ctx)
}

// because makes a cause of an error, keeping a private one to the log.
func because(code Code, err error) *Cause {
	if why, named := errors.AsType[*Cause](err); named {
		return why
	}
	public := fault.Public(err)
	if public.Kind == fault.Internal {
		slog.Error("a run failed", "error", err)
	}
	return &Cause{code, capability.LayerInitialization, public.Message}
}

// conclude sets the final status: Done with no error, and unless a person stopped it, the given one with any.
func (r *run) conclude(status Status, err error) {
	switch {
	case err == nil:
		r.state.Status = Done
	case errors.Is(err, errStopped):
		r.state.Status = Stopped
	default:
		why := *because(CauseEnvironment, err)
		why.Text = r.Vault.Preview([]byte(why.Text), maxCause)
		r.state.Status, r.state.Cause = status, &why
	}
}

// progress returns the next report.
func (r *run) progress() Progress {
	r.state.Message, r.state.Reply = r.Message, r.reply.shown(r.Vault.RedactSource)
	r.state.Version++
	return r.state
}

func (r *run) outcome() journal.Outcome {
	outcome := journal.Outcome{
		Result: journal.Success, Tokens: r.state.Spent.Tokens, CostMicros: r.state.Spent.CostMicros, Partial: r.state.Spent.Partial,
		CPUMicros: r.usage.CPU.Microseconds(), PeakMemory: int64(r.usage.Memory),
	}
	switch why := r.state.Cause; {
	case why != nil:
		outcome.Result, outcome.Layer, outcome.Detail = journal.Error, why.Layer, why.Text
	case r.state.Status == Stopped:
		outcome.Result = journal.Cancelled
	}
	return outcome
}

// prompt returns what the provider reads. A selection is asked for in words: the
// providers' own "/name" and "$name" would load a skill whether or not the model wants it.
func (r *run) prompt() string {
	var prompt strings.Builder
	recall := func(lead, past string) {
		prompt.WriteString(lead + "\n\n<conversation>\n" + past + "\n</conversation>\n\nThe user now says:\n\n")
	}
	switch text := strings.TrimSpace(r.Text); {
	case r.Session.ID == "" && r.History != "":
		recall("This conversation began in another session, perhaps on another computer, whose files may differ from those here. So far:", r.History)
	case r.Unfinished > 0 && provider.ForgetsUnfinished(r.Provider):
		recall("This part of the conversation may be missing above:", r.History[len(r.History)-r.Unfinished:])
	case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "!"): // or the program would take it for a command
		prompt.WriteString("The user says:\n\n")
	}
	prompt.WriteString(r.Text)
	if len(r.site.requests) > 0 {
		prompt.WriteString("\n\nFor this message, please use:\n- " + strings.Join(r.site.requests, "\n- "))
	}
	return prompt.String()
}

// command returns the provider's command, and its [provider.Launch.Inquiry]. Its files stay until the run is settled.
func (r *run) command(token string, endpoint bool) (_ proc.Command, inquiry []string, _ error) {
	search := policy.Action{Category: policy.Network, URLs: []string{provider.WebSearch}}
	spec := provider.Run{
		HookCommand: provider.HookCommand{Provider: r.Provider, Program: r.Program.StableProgram(), Data: r.Store.Dir},
		Folder:      r.site.folder, Scratch: r.scratch(r.Message), Session: r.Session.ID, Model: r.Model, Route: r.lease.ModelRoute,
		WebSearch: r.Settings.View().Stack(r.Project).Decide(search).Decision == policy.Allow, LeftOff: r.site.leftOff, Trusted: !r.site.untrusted,
		Env: r.Machine.RunEnv(r.Provider, r.granted, r.lease.URL == ""),
	}
	if endpoint {
		spec.Endpoint = r.Settings.View().Access.URL()
	}
	if err := cmp.Or(os.RemoveAll(spec.Scratch), os.MkdirAll(spec.Scratch, 0o700)); err != nil {
		return proc.Command{}, nil, fault.New(fault.Unavailable, "The run's files cannot be written: %v.", err)
	}
	launch, err := r.Machine.PrepareRun(spec)
	input, inputArgs := provider.Input(r.Provider, r.prompt())
	return proc.Command{
		Program: r.site.program, Args: append(launch.Args, inputArgs...), Dir: r.site.folder, Stdin: strings.NewReader(input),
		Env: slices.Concat(proc.MinimalEnv(), spec.Env, launch.Env, []string{provider.ExecutionVariable + "=" + token}),
	}, launch.Inquiry, err
}

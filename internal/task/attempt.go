package task

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/proc"
	"interlock/internal/provider"
	"interlock/internal/routine"
)

const (
	maxLine = 64 << 20
	// A report holds the whole reply, so the pause between two grows with it.
	reportPause = 100 * time.Millisecond
	pausePerKiB = 2 * time.Millisecond
	// stopGrace is how long a provider has to save its session when it is told to end.
	stopGrace = 3 * time.Second
	// lingering is how long a provider may stay once it has said that its turn is over.
	lingering = 30 * time.Second
)

// errSessionGone says that the session could not be resumed, and that nothing was done.
var errSessionGone = errors.New("the provider no longer has the session")

// attempt is one process of a provider.
type attempt struct {
	*run
	live       *Live
	output     provider.Output
	total      Spent                 // the last that it printed
	cut        bool                  // its work has not ended with a total
	ungoverned atomic.Pointer[Cause] // why it was ended for going round the hooks
	stderr     proc.Tail
	stray      string // the first line that was not understood
	known      bool   // some line was
	worked     bool   // the model may have had the message
	ended      bool
	failure    string
}

// attempt runs the provider to its end, and returns why it did not succeed.
func (r *run) attempt(ctx context.Context) error {
	a := &attempt{
		run: r, output: provider.Output{Provider: r.Provider}, stderr: proc.Tail{Redact: r.Vault.Redact},
		cut: true, live: &Live{Caller: r.caller(), Endpoint: r.Settings.View().Access.On, Untrusted: r.site.untrusted},
	}
	token, revoke := r.admit(a.live)
	defer revoke()
	defer r.reply.complete(r.Vault.RedactSource) // while the token is still known as a secret
	command, inquiry, err := r.command(token, a.live.Endpoint)
	if err == nil && inquiry != nil {
		err = r.confirmHooks(ctx, command, inquiry)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	output, input := io.Pipe()
	command.Stdout, command.Stderr = input, &a.stderr
	tree, err := r.start(ctx, command, input)
	if err != nil {
		return err
	}
	stopReporting := r.keepReporting(ctx)
	stopWatching := a.watchSubagents(ctx, tree)
	a.follow(ctx, output, tree)
	exit := tree.Wait()
	stopWatching()
	stopReporting()
	a.count()
	r.usage = proc.Usage{CPU: r.usage.CPU + exit.Usage.CPU, Memory: max(r.usage.Memory, exit.Usage.Memory)}
	return a.verdict(context.Cause(ctx), exit)
}

// start starts the provider, which ends when ctx does. Its end closes stdout.
func (r *run) start(ctx context.Context, command proc.Command, stdout io.Closer) (*proc.Tree, error) {
	tree, err := proc.Start(command)
	if err != nil {
		return nil, cause(CauseProgram, capability.LayerProvider, "%s did not start: %v.", r.Provider.Title(), err)
	}
	go func() {
		select {
		case <-tree.Done():
		case <-ctx.Done():
			tree.Stop(stopGrace)
		}
		_ = stdout.Close()
	}()
	return tree, nil
}

// keepReporting reports the run as it changes, without ever holding up its output.
func (r *run) keepReporting(ctx context.Context) (stop func()) {
	return routine.Start(ctx, func(ctx context.Context) {
		for due := true; ; due = false {
			r.changing.Lock()
			var p Progress
			if due = due || r.changed; due {
				p, r.changed = r.progress(), false
			}
			pause := reportPause + time.Duration(r.reply.size>>10)*pausePerKiB
			r.changing.Unlock()
			if due {
				_ = r.report(ctx, p) // any report but the last may be lost
			}
			if !routine.Sleep(ctx, pause) {
				return
			}
		}
	})
}

func (a *attempt) follow(ctx context.Context, output io.Reader, tree *proc.Tree) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	// What a finished turn has left running, such as a server, would keep the Task busy for good.
	var linger *time.Timer
	for lines.Scan() {
		update, known := a.output.Read(lines.Bytes())
		if !known {
			if a.stray == "" {
				a.stray = a.Vault.Preview(lines.Bytes(), 200)
			}
			continue
		}
		a.watch(update, tree)
		a.take(update)
		a.takeServers(ctx, update.Servers)
		switch {
		case update.Ended && linger == nil:
			linger = time.AfterFunc(lingering, func() { tree.Stop(stopGrace) })
		case update.Hooked && linger != nil: // a new turn
			linger.Stop()
			linger = nil
		}
	}
	if linger != nil {
		linger.Stop()
	}
	if lines.Err() != nil {
		a.stop(cause(CauseFormat, capability.LayerProvider, "%s printed a line of more than 64 MiB.", a.Provider.Title()))
		_, _ = io.Copy(io.Discard, output)
	}
}

func (a *attempt) take(u provider.Update) {
	a.changing.Lock()
	defer a.changing.Unlock()
	a.known, a.worked = true, a.worked || u.Hooked
	if provider.IsWord(u.Session) {
		a.state.Session, a.changed = Session{u.Session, a.Session.Total, a.Session.Ahead}, true
	}
	if u.Break {
		a.reply.pause()
	}
	if a.reply.add(u.Text); u.Whole {
		a.reply.pause()
	}
	a.reply.note(u.Note)
	a.changed = a.changed || u.Break || u.Text != "" || u.Note != ""
	if u.Ended || u.Failure != "" {
		a.ended, a.failure = u.Ended, u.Failure
	}
	if a.cut = a.cut || u.Hooked; u.Usage != (provider.Usage{}) {
		a.total, a.cut = spentOf(u.Usage), false
	}
}

// count settles what the run has spent, once the provider has ended.
func (a *attempt) count() {
	var counted journal.Tokens
	if a.cut || a.Session.Ahead.Total() > 0 {
		counted = spentOf(a.output.Counted(a.live.ownSession(), a.state.Started)).Tokens
	}
	session := &a.state.Session
	if !provider.CountsWholeSession(a.Provider) {
		session = new(Session)
	}
	a.state.Spent = session.account(a.total, counted, a.cut)
}

// verdict names the cause of a run that did not succeed. ended is why Interlock ended it, if it did.
func (a *attempt) verdict(ended error, exit proc.Exit) error {
	title, succeeded := a.Provider.Title(), a.ended && a.failure == ""
	said := cmp.Or(a.failure, a.stderr.LastWords())
	trouble := provider.Recognise(said)
	switch {
	case a.ungoverned.Load() != nil:
		return a.ungoverned.Load()
	case succeeded && !a.live.hooked():
		return a.unhooked()
	case succeeded:
		return nil
	case ended != nil:
		return ended
	case a.lease.Refusal != nil && a.lease.Refusal() != "":
		return cause(CauseDenied, capability.LayerPolicy, "%s", a.lease.Refusal())
	case trouble == provider.SessionGone && a.Session.ID != "" && !a.worked:
		return errSessionGone
	case trouble == provider.SignedOut && a.lease.URL == "":
		return cause(CauseSignedOut, capability.LayerProvider, "%s is not signed in. %s It said: %s", title, provider.SignInAdvice(a.Provider), said)
	case trouble == provider.UntrustedFolder:
		return cause(CauseUntrusted, capability.LayerProvider, "%s does not trust %s. Run `%s` there once, and trust the folder.", title, a.site.folder, a.Provider)
	case a.ended:
		return cause(CauseProvider, capability.LayerProvider, "%s reported an error: %s", title, said)
	case exit.Code == 0 || !a.known && a.stray != "":
		return cause(CauseFormat, capability.LayerProvider, "%s did not answer in the format that Interlock knows (%s), so what it did is unknown. Update both. It printed: %s",
			title, exit.Status, cmp.Or(a.stray, said, "no result"))
	}
	return cause(CauseCrash, capability.LayerExecution, "%s ended before it had finished (%s). %s", title, exit.Status, said)
}

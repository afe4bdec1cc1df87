package task

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/proc"
	"interlock/internal/provider"
	"interlock/internal/routine"
)

// subagentPause lies between two looks at what the sub-agents have done.
const subagentPause = 100 * time.Millisecond

// watch ends the provider at once if an update shows it working without the hooks.
func (a *attempt) watch(u provider.Update, tree *proc.Tree) {
	var why *Cause
	switch {
	case u.Hooked && !a.live.hooked():
		why = a.unhooked()
	case !u.Ran.IsZero() && !a.live.redeem(u.Ran):
		why = cause(CauseHooks, capability.LayerProvider,
			"%s ran a tool that Interlock's hook had not let through, so it was ended at once. The hook was killed or could not start. See what was done before you go on.",
			a.Provider.Title())
	}
	if why != nil && a.ungoverned.CompareAndSwap(nil, why) {
		go tree.Stop(0) // it waits for the output to be read
	}
}

// watchSubagents does the same for the calls that the output leaves out. stop takes a last look.
func (a *attempt) watchSubagents(ctx context.Context, tree *proc.Tree) (stop func()) {
	if !provider.HidesSubagents(a.Provider) {
		return func() {}
	}
	subagents := provider.Subagents{Provider: a.Provider, Began: a.state.Started}
	return routine.Start(context.WithoutCancel(ctx), func(ctx context.Context) {
		for more := true; more; {
			more = routine.Sleep(ctx, subagentPause)
			for _, asked := range subagents.Ran(a.live.ownSession()) {
				a.watch(provider.Update{Ran: asked}, tree)
			}
		}
	})
}

func (a *attempt) unhooked() *Cause {
	return cause(CauseHooks, capability.LayerProvider,
		"%s began without running Interlock's hooks, so it was ended at once. A setting, a variable or a sandbox in a container keeps them from running: `interlock doctor` names those that it knows.",
		a.Provider.Title())
}

package areas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// Bounds on a line that the Shell area runs.
const (
	maxShellLine   = 100 << 10 // Linux takes no argument of 128 KiB
	defaultSeconds = 45        // clients give up on a silent call after a minute
	maxSeconds     = 600
)

// levelShellArea is the level of the Shell area's own Ask.
const levelShellArea policy.Level = "shell area"

func (s *Service) shellTools() []tool {
	run := define(capability.AreaShell, "shell_run", "Run a bash command line in this project's folder, with no input. A person is asked first unless a rule allows it by name.", s.shell)
	run.admitsItself = true
	return []tool{run}
}

type shellCall struct {
	Command string `json:"command"`
	Seconds int    `json:"timeout_seconds,omitzero" help:"45 unless set; 600 at most"`
}

func (s *Service) checkShell(c caller, in shellCall) error {
	switch {
	case s.Machine.OS == "windows":
		return fault.New(fault.Unavailable, "The Shell area runs bash, and is not available on Windows.")
	case c.folder == "":
		return fault.New(fault.Forbidden, "Commands run only in a project's folder. Ask the person for the project's endpoint URL.")
	case len(in.Command) > maxShellLine:
		return fault.New(fault.Limit, "A command line has at most %d KiB here.", maxShellLine>>10)
	case strings.ContainsRune(in.Command, 0):
		return fault.New(fault.Invalid, "A command line cannot hold a NUL character.")
	case in.Seconds < 0 || in.Seconds > maxSeconds:
		return fault.New(fault.Limit, "timeout_seconds is between 1 and %d.", maxSeconds)
	}
	return nil
}

func (s *Service) shell(ctx context.Context, c caller, in shellCall) (string, error) {
	action := gate.Action{Caller: c.origin, Area: capability.AreaShell, Arguments: []byte(in.Command), Decide: askUnlessNamed}
	if err := s.checkShell(c, in); err != nil {
		action.Name = "shell_run"
		return "", errors.Join(err, s.Gate.Reject(ctx, action, err.Error()))
	}
	action.Subject = policy.Action{Category: policy.Shell, Line: in.Command, Env: s.Governance.Env(c.folder, c.folder)}
	ticket, err := s.Gate.Begin(ctx, action)
	if err != nil {
		return "", fault.New(fault.Forbidden, "%s", err)
	}
	output, outcome := s.runBash(ctx, in.Command, c.folder, time.Duration(cmp.Or(in.Seconds, defaultSeconds))*time.Second)
	ticket.Finish(outcome)
	if outcome.Result == journal.Success {
		return cmp.Or(output, "It succeeded, with no output."), nil
	}
	return "", fault.New(fault.Invalid, "%s", strings.TrimSpace(fmt.Sprintf("%s\n%s", outcome.Detail, output)))
}

// askUnlessNamed raises to Ask every command that only a default allows: here no
// provider's prompt stands behind an Allow. It does so command by command, since an
// answer for the session, or for always, covers just the steps that asked.
func askUnlessNamed(stack policy.Stack, action policy.Action) policy.Verdict {
	verdict := stack.Decide(action)
	if verdict.Decision == policy.Deny || verdict.Named {
		return verdict
	}
	for i := range verdict.Steps {
		step := &verdict.Steps[i]
		if step.Decision == policy.Allow && step.Category != policy.FileWrites && (step.Rule == nil || step.Level == policy.LevelDefaults) {
			step.Answer = policy.Answer{Decision: policy.Ask, Level: levelShellArea, Reason: step.Name + " needs approval: the Shell area runs without asking only what a rule allows by name."}
			step.Trace = append(step.Trace, step.Answer)
		}
	}
	if !slices.ContainsFunc(verdict.Steps, func(step policy.Step) bool { return step.Decision == policy.Ask }) {
		unnamed := policy.Answer{Decision: policy.Ask, Level: levelShellArea, Reason: "The line needs approval: it has no command that a rule could allow by name."}
		verdict.Steps = append(verdict.Steps, policy.Step{Name: "The line", Category: policy.Shell, Answer: unnamed})
	}
	if verdict.Decision == policy.Allow {
		verdict.Decision, verdict.SkipPrompt = policy.Ask, false
		verdict.Reason = verdict.Deciding().Reason
	}
	return verdict
}

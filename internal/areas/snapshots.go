package areas

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/snapshot"
)

// levelSnapshotsArea is the level of a restore's Ask, which no rule answers.
const levelSnapshotsArea policy.Level = "snapshots area"

func (s *Service) snapshotTools() []tool {
	restore := define(capability.AreaSnapshots, "snapshot_restore", "Put the settings back as a snapshot has them. An admin sees the changes and is asked first, every time.", s.restore)
	restore.admitsItself = true
	return []tool{
		define(capability.AreaSnapshots, "snapshot_list", "List the newest snapshots of Interlock's settings.",
			func(ctx context.Context, c caller, _ struct{}) ([]snapshot.Snapshot, error) {
				all, err := s.Snapshots.List(ctx, c.Actor)
				return all[:min(len(all), pageSize)], err
			}),
		restore,
	}
}

type restoreCall struct {
	ID int64 `json:"id"`
}

// restore puts the changes themselves before the gate, so that a yes covers exactly those.
// The agent is told only how many there are: they may concern other projects.
func (s *Service) restore(ctx context.Context, c caller, in restoreCall) (string, error) {
	action := gate.Action{Caller: c.origin, Name: "snapshot_restore", Area: capability.AreaSnapshots, Decide: askAnAdmin}
	action.Arguments = fmt.Appendf(nil, "Restore snapshot %d", in.ID)
	preview, err := s.Snapshots.Preview(ctx, account.System, in.ID)
	if err == nil && preview.Diff.Len() == 0 {
		err = fault.New(fault.Conflict, "The settings are as snapshot %d has them already.", in.ID)
	}
	if err != nil {
		return "", errors.Join(err, s.Gate.Reject(ctx, action, fault.Public(err).Message))
	}
	action.Subject.Changed, action.Details = preview.Seen, fmt.Sprintf(", %q:\n%s", preview.Name, strings.Join(preview.Diff.Lines(), "\n"))
	ticket, err := s.Gate.Begin(ctx, action)
	if err != nil {
		return "", fault.New(fault.Forbidden, "%s", err)
	}
	// The restore may close this very area, which cancels the call.
	admin := account.Actor{Name: ticket.By, Role: account.Admin}
	if err := s.Snapshots.Restore(context.WithoutCancel(ctx), admin, in.ID, preview.Seen); err != nil {
		ticket.Finish(journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: fault.Public(err).Message})
		return "", err
	}
	ticket.Finish(journal.Outcome{Result: journal.Success})
	return fmt.Sprintf("Restored snapshot %d. Changes made: %d.", in.ID, preview.Diff.Len()), nil
}

func askAnAdmin(policy.Stack, policy.Action) policy.Verdict {
	answer := policy.Answer{Decision: policy.Ask, Level: levelSnapshotsArea, Reason: "A restore needs an admin's yes each time."}
	return policy.Verdict{Decision: policy.Ask, Reason: answer.Reason, Steps: []policy.Step{{Name: "snapshot_restore", Answer: answer}}}
}

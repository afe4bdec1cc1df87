package station

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/task"
)

// budgetNames tells budgets of the services above them.
type budgetNames struct{ *Station }

func (s budgetNames) Capability(ctx context.Context, kind capability.Kind, name string) (digests []capability.Digest, known bool, err error) {
	if _, isOperation := s.Broker.Tool(name); isOperation && kind == capability.MCP {
		return nil, true, nil
	}
	if operation, ok := s.Broker.Tool(name); ok && kind == capability.MCP {
		return []capability.Digest{operation.Digest}, true, nil
	}
	inventory, err := s.Catalog.Inventory(ctx, account.System)
	for _, item := range inventory.Capabilities {
		if item.Kind != kind || !strings.EqualFold(item.Name, name) {
			continue
		}
		if known = true; item.Digest != "" && !slices.Contains(digests, item.Digest) {
			digests = append(digests, item.Digest)
		}
	}
	return digests, known, err
}

func (s budgetNames) Task(ctx context.Context, id string) (string, error) {
	t, err := s.Tasks.Get(ctx, account.System, id)
	if t.Origin == task.FromTerminal {
		return "", fault.Field("task", "That Task is a terminal session, whose calls name no Task. Set the budget on its project.")
	}
	return cmp.Or(t.Title, t.ID), err
}

package station

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
)

// budgetNames tells budgets of the services above them.
type budgetNames struct{ *Station }

func (s budgetNames) Capability(ctx context.Context, kind capability.Kind, name string) (digests []capability.Digest, known bool, err error) {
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

func (s budgetNames) Task(_ context.Context, id string) (string, error) {
	return "", fault.New(fault.NotFound, "There is no Task %.64q.", id)
}

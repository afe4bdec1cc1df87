package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/station"
)

// ApproveInstalled approves a provider's servers and skills as they stand.
var ApproveInstalled = Operation[capability.Provider, []catalog.Pinned]{"/api/providers/approve",
	func(ctx context.Context, s *station.Station, actor account.Actor, p capability.Provider) ([]catalog.Pinned, error) {
		return s.Hooks.ApproveInstalled(ctx, actor, p)
	}}

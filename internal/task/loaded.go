package task

import (
	"context"
	"log/slog"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/provider"
)

// takeServers gives the catalog the provider's word on its servers, and tells the chat of a selected one that it lacks.
func (a *attempt) takeServers(ctx context.Context, reports []provider.ServerReport) {
	if len(reports) == 0 {
		return
	}
	names := a.Catalog.In(a.Provider, a.site.folder)
	if err := names.Loaded(ctx, reports); err != nil && ctx.Err() == nil {
		slog.Error("cannot record what a provider has loaded", "error", err)
	}
	for _, report := range reports {
		if report.Status == provider.ServerConnected || report.Status.Words() == "" || len(a.Selections) == 0 {
			continue
		}
		server, err := names.Server(ctx, report.Name, "")
		if ref := (catalog.Ref{Kind: capability.MCP, Name: server.Name, Digest: server.Digest}); err == nil && slices.Contains(a.Selections, ref) {
			a.take(provider.Update{Note: label(ref) + " was selected, but " + a.Provider.Title() + " " + report.Status.Words() + ". Its card has the next step."})
		}
	}
}

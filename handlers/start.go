package handlers

import (
	"cmp"
	"errors"
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/views"
)

const (
	namedServers  = 6   // of each provider, among what was found
	firstQueue    = 200 // rows that one tick can approve
	governedCalls = 5
)

func (h *Handlers) progress(c echo.Context) (views.Progress, error) {
	approved, catalogErr := h.station.Catalog.List(ctx(c), actor(c), catalog.Filter{State: catalog.StateApproved, Limit: 1})
	standings, hooksErr := h.station.Hooks.Enforcement(ctx(c), actor(c), "")
	governed, callsErr := h.governed(c)
	return views.Progress{
		Approved: approved.Kinds[capability.MCP] + approved.Kinds[capability.Skill], Waiting: approved.Waiting,
		Standings: standings, Service: h.station.Service.Manager.Installed(), Governed: governed,
	}, errors.Join(catalogErr, hooksErr, callsErr)
}

// governed returns the latest calls that an agent made and the gate decided. A
// person's test call is not one, nor is a call that ran unchecked or despite a Deny.
func (h *Handlers) governed(c echo.Context) ([]journal.Entry, error) {
	var calls []journal.Entry
	for _, decision := range []policy.Decision{policy.Allow, policy.Deny} {
		page, err := h.station.Journal.Query(ctx(c), journal.Filter{Kind: journal.KindCall, Decision: decision})
		if err != nil {
			return nil, err
		}
		calls = append(calls, page.Entries...)
	}
	calls = slices.DeleteFunc(calls, func(e journal.Entry) bool {
		return e.Route == journal.RouteTest || e.Result.Unadmitted()
	})
	slices.SortFunc(calls, func(a, b journal.Entry) int { return cmp.Compare(b.ID, a.ID) })
	return calls[:min(len(calls), governedCalls)], nil
}

// Start goes to the step of the first run that comes next.
func (h *Handlers) Start(c echo.Context) error {
	progress, err := h.progress(c)
	if err != nil {
		return err
	}
	return goTo(c, progress.Resume().URL, "")
}

// StartFound counts what each provider on this computer has.
func (h *Handlers) StartFound(c echo.Context) error {
	progress, progressErr := h.progress(c)
	all, err := h.station.Catalog.List(ctx(c), actor(c), catalog.Filter{Limit: 1})
	if err := errors.Join(progressErr, err); err != nil {
		return err
	}
	var finds []views.Finds
	for _, standing := range progress.Standings {
		servers, err := h.station.Catalog.List(ctx(c), actor(c), catalog.Filter{Provider: standing.Provider, Kind: capability.MCP, Limit: namedServers})
		if err != nil {
			return err
		}
		if skills := servers.Kinds[capability.Skill]; standing.Present || servers.Total+skills > 0 {
			finds = append(finds, views.Finds{Provider: standing.Provider, Servers: servers, Skills: skills})
		}
	}
	return h.page(c, "Welcome", views.Found(progress, all, finds))
}

// StartReview offers the review queue.
func (h *Handlers) StartReview(c echo.Context) error {
	filter := catalog.Filter{Review: true, Limit: firstQueue}
	progress, progressErr := h.progress(c)
	queue, err := h.station.Catalog.List(ctx(c), actor(c), filter)
	if err := errors.Join(progressErr, err); err != nil {
		return err
	}
	return h.page(c, "Review", views.FirstReview(progress, views.CatalogPage{Listing: queue, Filter: filter, Names: h.names()}))
}

// StartProviders offers the providers to connect.
func (h *Handlers) StartProviders(c echo.Context) error {
	progress, err := h.progress(c)
	if err != nil {
		return err
	}
	return h.page(c, "Connect", views.FirstProviders(progress, h.station.Settings.View().Access))
}

// StartConnect is ProviderConnectPage within the first run.
func (h *Handlers) StartConnect(c echo.Context) error {
	progress, progressErr := h.progress(c)
	preview, err := h.previewConnect(c)
	if err := cmp.Or(err, progressErr); err != nil {
		return err
	}
	return h.page(c, "Connect "+preview.Provider.Title(), views.FirstConnect(progress, preview, connectOptions(c)))
}

// StartService offers the background service.
func (h *Handlers) StartService(c echo.Context) error {
	progress, progressErr := h.progress(c)
	status, err := h.station.Service.Status(ctx(c), actor(c))
	if err := errors.Join(progressErr, err); err != nil {
		return err
	}
	return h.page(c, "Keep it running", views.FirstService(progress, status))
}

// StartServiceInstall installs it, at the address that the pages have now.
func (h *Handlers) StartServiceInstall(c echo.Context) error {
	_, err := h.station.Service.Install(ctx(c), actor(c), "")
	return outcome(c, err, "")
}

// StartCall says how to cause a call, and shows it once the journal has it.
func (h *Handlers) StartCall(c echo.Context) error {
	progress, err := h.progress(c)
	if err != nil {
		return err
	}
	return h.page(c, "First call", views.FirstCall(progress, h.station.Asks.Count()))
}

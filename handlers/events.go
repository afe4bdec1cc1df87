package handlers

import (
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/views"
)

// How long a search may take: at first, as somebody types, and when they ask for older events.
const searchTime, longSearchTime = 35 * time.Millisecond, time.Second

// Events lists the events that the URL's filters select.
func (h *Handlers) Events(c echo.Context) error {
	query := c.QueryParams()
	filter := journal.Filter{
		Text: query.Get("q"), Name: query.Get("name"), Uses: query.Get("uses"), Project: query.Get("project"), Host: query.Get("host"),
		Area: journal.Area(query.Get("area")), Kind: journal.Kind(query.Get("kind")),
		Route: journal.Route(query.Get("route")), Result: journal.Result(query.Get("outcome")),
		Digest: capability.Digest(query.Get("digest")), Provider: capability.Provider(query.Get("provider")),
		Category: policy.Category(query.Get("category")), Decision: policy.Decision(query.Get("decision")),
		Task: query.Get("task"), Within: searchTime,
	}
	var err error
	if before := query.Get("before"); before != "" {
		filter.Within = longSearchTime
		if filter.Before, err = strconv.ParseInt(before, 10, 64); err != nil {
			return fault.Field("before", "This address does not name a place in the journal.")
		}
	}
	page, err := h.station.Journal.Query(ctx(c), filter)
	if err != nil {
		return err
	}
	return h.page(c, "Events", views.Events(views.EventsPage{Page: page, Query: query, Hosts: h.names().Hosts, Projects: h.station.Settings.View().Projects}))
}

// Event shows one event.
func (h *Handlers) Event(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	entry, err := h.station.Journal.Get(ctx(c), id)
	if err != nil {
		return err
	}
	return h.page(c, "Event "+c.Param("id"), views.Event(entry, h.names()))
}

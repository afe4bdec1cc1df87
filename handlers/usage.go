package handlers

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/usage"
	"interlock/views"
)

// usageQuery is the counterpart of views.UsageURL.
func usageQuery(c echo.Context) usage.Query {
	get := c.QueryParam
	q := usage.Query{By: journal.Dimension(get("by")), Slice: journal.Slice{
		Work: cmp.Or(journal.Work(get("of")), journal.Calls), Period: cmp.Or(journal.Period(get("period")), journal.MonthOf(time.Now())),
		Scope: journal.Scope{
			Kind: capability.Kind(get("kind")), Name: get("name"), Digest: capability.Digest(get("digest")),
			Project: get("project"), Task: get("task"), Host: get("host"), Provider: capability.Provider(get("provider")),
		},
	}}
	if q.Period == views.AllTime {
		q.Period = journal.AllTime
	}
	if q.By == "" && q.Work == journal.Calls {
		q.By = journal.ByCapability
	}
	return q
}

// Usage shows the totals that the URL selects.
func (h *Handlers) Usage(c echo.Context) error {
	offset, _ := strconv.Atoi(c.QueryParam("from")) // anything else is the first page
	s := h.station
	report, err := s.Usage.Report(ctx(c), actor(c), usageQuery(c), offset)
	if err != nil {
		return err
	}
	page := views.UsagePage{Report: report, Today: journal.DayOf(time.Now()), Projects: h.names().Projects, Retention: s.Settings.View().Retention.Filled()}
	return h.page(c, "Usage", views.Usage(page))
}

// UsageCSV downloads the whole breakdown for a spreadsheet.
func (h *Handlers) UsageCSV(c echo.Context) error {
	return h.exportUsage(c, "csv", "text/csv; charset=utf-8", usage.WriteCSV)
}

// UsageJSON downloads the whole breakdown for a program.
func (h *Handlers) UsageJSON(c echo.Context) error {
	return h.exportUsage(c, "json", echo.MIMEApplicationJSON, func(w io.Writer, rows []usage.Row) error {
		return json.MarshalWrite(w, rows, jsontext.AllowInvalidUTF8(true))
	})
}

func (h *Handlers) exportUsage(c echo.Context, extension, mediaType string, write func(io.Writer, []usage.Row) error) error {
	q := usageQuery(c)
	rows, err := h.station.Usage.Rows(ctx(c), actor(c), q)
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, mediaType)
	header.Set(echo.HeaderContentDisposition, `attachment; filename="usage-`+string(cmp.Or(q.Period, views.AllTime))+"."+extension+`"`)
	return write(c.Response(), rows)
}

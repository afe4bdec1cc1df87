package handlers

import (
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/views"
)

// Catalog lists the capabilities that the query selects.
func (h *Handlers) Catalog(c echo.Context) error {
	filter := catalog.Filter{
		Text: c.QueryParam("q"), Kind: capability.Kind(c.QueryParam("kind")), Host: c.QueryParam("host"),
		Provider: capability.Provider(c.QueryParam("provider")), Project: c.QueryParam("project"),
		State: catalog.State(c.QueryParam("state")), Review: c.QueryParam("view") == "review",
		Offset: pageOffset(c, views.CatalogPageSize), Limit: views.CatalogPageSize,
	}
	list, err := h.station.Catalog.List(ctx(c), actor(c), filter)
	if err == nil && len(list.Rows) == 0 && filter.Offset > 0 {
		// Working through the last page of the queue empties it.
		filter.Offset = lastPageOffset(list.Total, views.CatalogPageSize)
		list, err = h.station.Catalog.List(ctx(c), actor(c), filter)
	}
	if err != nil {
		return err
	}
	if filter.Review {
		// The other tabs count what they would show.
		others := filter
		others.Review, others.Offset, others.Limit = false, 0, 1
		all, err := h.station.Catalog.List(ctx(c), actor(c), others)
		if err != nil {
			return err
		}
		list.Kinds = all.Kinds
	}
	return h.page(c, "Catalog", views.Catalog(views.CatalogPage{Listing: list, Filter: filter, Names: h.names()}))
}

// CatalogApprove approves the ticked rows, all or none, provided that each is still what was shown.
func (h *Handlers) CatalogApprove(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	var approvals []catalog.Approval
	for _, tick := range form["identity"] {
		shown, _ := url.ParseQuery(tick) // what cannot be read is missing below
		approval, err := approvalOf(refOf(shown.Get("kind"), shown), shown.Get("seen"), form)
		if err != nil {
			return err
		}
		approval.KeepAsk = true
		approvals = append(approvals, approval)
	}
	pinned, err := h.station.Catalog.Approve(ctx(c), actor(c), approvals...)
	return outcome(c, err, "Approved "+strconv.Itoa(len(pinned))+".")
}

func refOf(kind string, query url.Values) catalog.Ref {
	return catalog.Ref{Kind: capability.Kind(kind), Name: query.Get("name"), Digest: capability.Digest(query.Get("digest"))}
}

// approvalOf never approves "whatever is there now": a page says what it showed.
func approvalOf(ref catalog.Ref, seen string, form url.Values) (catalog.Approval, error) {
	decision := policy.Decision(form.Get("decision"))
	if decision != policy.Allow && decision != policy.Ask {
		return catalog.Approval{}, fault.Field("decision", "Approve with either Allow or Ask.")
	}
	if ref.Digest == "" || seen == "" {
		return catalog.Approval{}, fault.New(fault.Invalid, "The request does not say which version was shown. Load the page again.")
	}
	return catalog.Approval{Ref: ref, Seen: seen, Ask: decision == policy.Ask, Note: form.Get("note")}, nil
}

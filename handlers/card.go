package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/broker"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/views"
)

// cardRef returns the identity that the address names. A form's fields cannot change it.
func cardRef(c echo.Context) catalog.Ref { return refOf(c.Param("kind"), c.QueryParams()) }

// cardHost returns the host that is picked, or "".
func cardHost(c echo.Context) string { return c.QueryParam("host") }

func (h *Handlers) card(c echo.Context) (catalog.Card, error) {
	return h.station.Catalog.CardOn(ctx(c), actor(c), cardRef(c), cardHost(c))
}

// cardPage has what every showing of a card needs.
func (h *Handlers) cardPage(c echo.Context, card catalog.Card) (page views.CardPage, err error) {
	page = views.CardPage{Card: card, Names: h.names()}
	page.Usage, err = h.station.Journal.Sum(ctx(c), page.UsageSlice())
	return page, err
}

// Card shows one identity, and changes nothing.
func (h *Handlers) Card(c echo.Context) error {
	ref := cardRef(c)
	card, err := h.card(c)
	if tool, ok := h.station.Broker.Tool(ref.Name); ok && fault.Is(err, fault.NotFound) {
		return goTo(c, views.OperationPath(broker.Status{Tool: tool}), "")
	}
	if fault.Is(err, fault.Conflict) && IsNavigation(c) {
		return goTo(c, views.Link("/catalog", "kind", string(ref.Kind), "q", ref.Name), "")
	}
	if err != nil {
		return err
	}
	// The address holds the whole digest, so that an open card never becomes another version's.
	if card.Ref != ref && IsNavigation(c) {
		return goTo(c, views.CardURLOn(card.Ref, card.Host), "")
	}
	page, err := h.cardPage(c, card)
	if err != nil {
		return err
	}
	page.SignInRedirect, page.AllFiles = signInRedirect(c), c.QueryParam("files") == "all"
	if card.Connected {
		if err := h.givenTo(c, &page); err != nil {
			return err
		}
		if page.Moves, err = h.station.Catalog.Moves(ctx(c), actor(c), card.Name); err != nil {
			return err
		}
	}
	queue, err := h.station.Catalog.List(ctx(c), actor(c), catalog.Filter{Review: true})
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(queue.Rows, func(row catalog.Row) bool { return row.Ref == card.Ref }); len(queue.Rows) > 1 || len(queue.Rows) == 1 && at < 0 {
		page.Next = &queue.Rows[(at+1)%len(queue.Rows)].Ref
	}
	return h.page(c, views.PlainText(card.Name), views.CapabilityCard(page))
}

// CardChanges shows what has changed since the approval.
func (h *Handlers) CardChanges(c echo.Context) error {
	card, err := h.card(c)
	if err != nil {
		return err
	}
	return fragment(c, views.Changes(card.Changes))
}

// CardFile shows one of an identity's files: as it is on disk, or its approved copy.
func (h *Handlers) CardFile(c echo.Context) error {
	read := h.station.Catalog.ReadFile
	if c.QueryParam("copy") == "approved" {
		read = h.station.Catalog.ReadApprovedFile
	}
	file, err := read(ctx(c), actor(c), cardRef(c), c.QueryParam("path"))
	if err != nil {
		return err
	}
	return fragment(c, views.FileText(file))
}

// CardInspect starts a server to list its tools.
func (h *Handlers) CardInspect(c echo.Context) error {
	receipt, err := h.station.Catalog.InspectOn(ctx(c), actor(c), cardRef(c), cardHost(c))
	if err == nil && !receipt.Initialized {
		err = fault.New(fault.Unavailable, "It was not initialized (%s): %s", receipt.Layer, receipt.Error)
	}
	return outcome(c, err, "It listed "+views.Plural(receipt.ToolCount, "tool")+".")
}

// CardCheck looks at an identity again. The card then shows the receipt, whatever it says.
func (h *Handlers) CardCheck(c echo.Context) error {
	_, err := h.station.Catalog.CheckOn(ctx(c), actor(c), cardRef(c), cardHost(c))
	return outcome(c, err, "")
}

// CardApprove approves the identity as its card showed it.
func (h *Handlers) CardApprove(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	approval, err := approvalOf(cardRef(c), c.QueryParam("seen"), form)
	if err != nil {
		return err
	}
	approval.Host = cardHost(c)
	approval.ReadOnly = append([]string{}, form["read_only"]...) // not nil: no tick means no mark
	_, err = h.station.Catalog.Approve(ctx(c), actor(c), approval)
	return outcome(c, err, "Approved.")
}

// CardReject denies the identity's digest.
func (h *Handlers) CardReject(c echo.Context) error {
	return outcome(c, h.station.Catalog.Reject(ctx(c), actor(c), cardRef(c), c.FormValue("note")), "Rejected.")
}

// CardRevoke takes an approval back.
func (h *Handlers) CardRevoke(c echo.Context) error {
	_, err := h.station.Catalog.Revoke(ctx(c), actor(c), cardRef(c))
	return outcome(c, err, "Revoked.")
}

// CardRequest asks for a review.
func (h *Handlers) CardRequest(c echo.Context) error {
	_, err := h.station.Catalog.Request(ctx(c), actor(c), cardRef(c), catalog.Wish{Reason: c.FormValue("reason")})
	return outcome(c, err, "It waits for a reviewer.")
}

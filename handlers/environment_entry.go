package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/views"
)

func entryRef(c echo.Context) environment.Ref {
	return environment.Ref{Project: c.FormValue("project"), Name: c.FormValue("name")}
}

// Entry shows one variable or secret, and who receives it.
func (h *Handlers) Entry(c echo.Context) error {
	page, err := h.environmentPage(c)
	if err != nil {
		return err
	}
	ref, fromStation := entryRef(c), c.QueryParam("from") != ""
	i := slices.IndexFunc(page.Entries, func(e environment.Entry) bool { return e.Ref == ref && e.FromStation == fromStation })
	if i < 0 {
		return fault.New(fault.NotFound, "There is no such variable or secret. It may have been removed.")
	}
	return h.page(c, ref.Name, views.EnvironmentEntry(page, page.Entries[i]))
}

// EntrySet replaces a value. Left empty, a secret's stays as it is.
func (h *Handlers) EntrySet(c echo.Context) error {
	setting := environment.Setting{Ref: entryRef(c), Kind: environment.Kind(c.FormValue("kind")), Value: typedValue(c)}
	if setting.Value == "" && c.QueryParam("was") != string(environment.Variable) {
		return outcome(c, h.station.Environment.Guard(ctx(c), actor(c), setting.Ref, setting.Kind), "Saved.")
	}
	return outcome(c, h.station.Environment.Set(ctx(c), actor(c), setting), "Saved.")
}

// EntryGrant adds a recipient.
func (h *Handlers) EntryGrant(c echo.Context) error {
	return outcome(c, h.station.Environment.Grant(ctx(c), actor(c), entryRef(c), chosenGrants(c)...), "Given.")
}

// EntryRevoke removes a recipient.
func (h *Handlers) EntryRevoke(c echo.Context) error {
	return outcome(c, h.station.Environment.RevokeKey(ctx(c), actor(c), entryRef(c), c.QueryParam("grant")), "Taken back.")
}

// EntryRemove deletes a variable or a secret.
func (h *Handlers) EntryRemove(c echo.Context) error {
	if err := h.station.Environment.Remove(ctx(c), actor(c), entryRef(c)); err != nil {
		return err
	}
	return goTo(c, "/environment", "Removed.")
}

// givenTo adds to a server's card what Environment has for it.
func (h *Handlers) givenTo(c echo.Context, page *views.CardPage) error {
	all, err := h.environmentPage(c)
	page.HasInline = slices.Contains(all.Inline, page.Ref)
	for _, e := range all.Entries {
		e.Recipients = slices.DeleteFunc(e.Recipients, func(r environment.Recipient) bool {
			return r.Tasks || r.Name != page.Name || r.Digest != page.Digest && r.Changed != page.Digest
		})
		if len(e.Recipients) > 0 && page.Server != nil {
			page.Given = append(page.Given, e)
		}
	}
	return err
}

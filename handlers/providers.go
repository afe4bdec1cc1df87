package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/views"
)

// Providers shows each provider's connection, and what its hooks enforce.
func (h *Handlers) Providers(c echo.Context) error {
	standings, err := h.station.Hooks.Enforcement(ctx(c), actor(c), "")
	if err != nil {
		return err
	}
	return h.page(c, "Providers", views.Providers(standings, h.station.Settings.View().Access, h.names()))
}

func providerOf(c echo.Context) capability.Provider { return capability.Provider(c.Param("provider")) }

func connectOptions(c echo.Context) hook.Options {
	return hook.Options{Terminal: c.FormValue("terminal") != "", PythonCache: c.FormValue("python") != "", Trust: c.FormValue("trust") != ""}
}

func (h *Handlers) previewConnect(c echo.Context) (hook.Preview, error) {
	return h.station.Hooks.PreviewConnect(providerOf(c), connectOptions(c), h.station.Settings.View().Access)
}

// ProviderConnectPage shows what connecting with the options in its URL would change.
func (h *Handlers) ProviderConnectPage(c echo.Context) error {
	preview, err := h.previewConnect(c)
	if err != nil {
		return err
	}
	return h.page(c, "Connect "+preview.Provider.Title(), views.ProviderConnect(views.ProvidersPath, preview, connectOptions(c)))
}

// ProviderConnect makes the previewed changes and, if asked, approves what the provider has installed.
func (h *Handlers) ProviderConnect(c echo.Context) error {
	p, approve := providerOf(c), c.FormValue("approve") != ""
	if err := actor(c).Need(account.Review); approve && err != nil {
		return err
	}
	if err := h.station.Hooks.Connect(ctx(c), actor(c), p, connectOptions(c), c.FormValue("stamp")); err != nil {
		return err
	}
	toast := p.Title() + " is connected, and the hook passed its test run."
	if approve {
		approved, err := h.station.Hooks.ApproveInstalled(ctx(c), actor(c), p)
		if err != nil {
			return err
		}
		toast += " " + views.Plural(len(approved), "approval") + " saved."
	}
	list, _, _ := strings.Cut(c.Path(), "/:provider") // the Providers page, or the first run
	return goTo(c, list, toast)
}

// ProviderDisconnectPage shows what disconnecting would change.
func (h *Handlers) ProviderDisconnectPage(c echo.Context) error {
	preview, err := h.station.Hooks.PreviewDisconnect(providerOf(c))
	if err != nil {
		return err
	}
	return h.page(c, "Disconnect "+preview.Provider.Title(), views.ProviderDisconnect(preview))
}

// ProviderDisconnect makes the previewed changes.
func (h *Handlers) ProviderDisconnect(c echo.Context) error {
	if err := h.station.Hooks.Disconnect(ctx(c), actor(c), providerOf(c), c.FormValue("stamp")); err != nil {
		return err
	}
	return goTo(c, views.ProvidersPath, providerOf(c).Title()+" is disconnected.")
}

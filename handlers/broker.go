package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/broker"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/views"
)

// Broker shows the operations, the model routes and the prices.
func (h *Handlers) Broker(c echo.Context) error {
	overview, err := h.station.Broker.Overview(ctx(c), actor(c))
	if err != nil {
		return err
	}
	choices, err := h.brokerChoices(c)
	if err != nil {
		return err
	}
	return h.page(c, "Broker", views.Broker(overview, choices))
}

func (h *Handlers) brokerChoices(c echo.Context) (views.BrokerChoices, error) {
	secrets, err := h.station.Broker.Secrets(actor(c))
	return views.BrokerChoices{Secrets: secrets, View: h.station.Settings.View()}, err
}

// OperationNew shows the form for a new operation.
func (h *Handlers) OperationNew(c echo.Context) error {
	choices, err := h.brokerChoices(c)
	if err != nil {
		return err
	}
	return h.page(c, "Add an operation", views.NewOperation(choices))
}

// Operation shows one operation.
func (h *Handlers) Operation(c echo.Context) error {
	operation, err := h.station.Broker.Operation(actor(c), c.Param("name"))
	if err != nil {
		return err
	}
	choices, err := h.brokerChoices(c)
	if err != nil {
		return err
	}
	return h.page(c, operation.Operation.Name, views.Operation(operation, choices))
}

// OperationSave adds an operation, or replaces the one in the path.
func (h *Handlers) OperationSave(c echo.Context) error {
	draft := broker.Draft{
		Name: c.FormValue("name"), Description: c.FormValue("description"), Project: c.FormValue("project"),
		Method: c.FormValue("verb"), URL: c.FormValue("url"), Parameters: c.FormValue("parameters"),
		Headers: c.FormValue("headers"), Body: c.FormValue("body"), Form: c.FormValue("as_form") != "",
		Secret: c.FormValue("secret"), Place: c.FormValue("place"), Decision: policy.Decision(c.FormValue("decision")),
	}
	if name := c.Param("name"); name != "" {
		draft.Name, draft.Replace = name, true
	}
	saved, err := h.station.Broker.SaveOperation(ctx(c), actor(c), draft)
	if err != nil {
		return err
	}
	return goTo(c, views.OperationPath(saved), "Operation saved.")
}

// OperationRemove removes an operation.
func (h *Handlers) OperationRemove(c echo.Context) error {
	if err := h.station.Broker.RemoveOperation(ctx(c), actor(c), c.Param("name")); err != nil {
		return err
	}
	return goTo(c, "/broker", "Operation removed.")
}

// OperationTry makes a test call.
func (h *Handlers) OperationTry(c echo.Context) error {
	operation, err := h.station.Broker.Operation(actor(c), c.Param("name"))
	if err != nil {
		return err
	}
	var fields []broker.Field
	for _, parameter := range operation.Operation.Parameters {
		fields = append(fields, broker.Field{Name: parameter.Name, Text: c.FormValue(views.ArgumentField(parameter.Name))})
	}
	reply, err := h.station.Broker.Try(ctx(c), actor(c), operation.Operation.Name, fields)
	if public := fault.Public(err); public.Field != "" {
		return fault.Field(views.ArgumentField(public.Field), "%s", public.Message)
	} else if err != nil {
		return err
	}
	return fragment(c, views.OperationReply(reply))
}

// ModelRouteSet turns a model route on, or changes it.
func (h *Handlers) ModelRouteSet(c echo.Context) error {
	_, err := h.station.Broker.SetRoute(ctx(c), actor(c), broker.RouteDraft{
		API: settings.ModelAPI(c.Param("api")), Secret: c.FormValue("secret"), URL: c.FormValue("url"), MaxOutput: c.FormValue("max_output"),
	})
	return outcome(c, err, "Model route saved.")
}

// ModelRouteRemove turns a model route off.
func (h *Handlers) ModelRouteRemove(c echo.Context) error {
	return outcome(c, h.station.Broker.RemoveRoute(ctx(c), actor(c), settings.ModelAPI(c.Param("api"))), "Model route turned off.")
}

// PriceSet adds or replaces a model's price.
func (h *Handlers) PriceSet(c echo.Context) error {
	_, err := h.station.Broker.SetPrice(ctx(c), actor(c), broker.PriceDraft{
		Model: c.FormValue("model"), Input: c.FormValue("input"), Output: c.FormValue("output"),
		CacheRead: c.FormValue("cache_read"), CacheWrite: c.FormValue("cache_write"), Window: c.FormValue("window"),
	})
	return outcome(c, err, "Price saved.")
}

// PriceRemove removes a model's price.
func (h *Handlers) PriceRemove(c echo.Context) error {
	return outcome(c, h.station.Broker.RemovePrice(ctx(c), actor(c), c.QueryParam("model")), "Price removed.")
}

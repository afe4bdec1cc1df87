package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func brokerRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/broker", account.Read, h.Broker},
		{get, "/broker/new", account.Administer, h.OperationNew},
		{post, "/broker/new", account.Administer, h.OperationSave},
		{get, "/broker/operations/:name", account.Read, h.Operation},
		{post, "/broker/operations/:name", account.Administer, h.OperationSave},
		{post, "/broker/operations/:name/remove", account.Administer, h.OperationRemove},
		{post, "/broker/operations/:name/try", account.ManageAgent, h.OperationTry},
		{post, "/broker/routes/:api", account.Administer, h.ModelRouteSet},
		{post, "/broker/routes/:api/remove", account.Administer, h.ModelRouteRemove},
		{post, "/broker/prices", account.Administer, h.PriceSet},
		{post, "/broker/prices/remove", account.Administer, h.PriceRemove},
	}
}

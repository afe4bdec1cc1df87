package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/broker"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// ShowBroker returns the operations, the model routes, the prices and the separation.
var ShowBroker = Operation[None, broker.Overview]{"/api/broker",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (broker.Overview, error) {
		return s.Broker.Overview(ctx, actor)
	}}

// SaveOperation adds or replaces an operation of the broker.
var SaveOperation = Operation[broker.Draft, broker.Status]{"/api/broker/save",
	func(ctx context.Context, s *station.Station, actor account.Actor, draft broker.Draft) (broker.Status, error) {
		return s.Broker.SaveOperation(ctx, actor, draft)
	}}

// RemoveOperation removes the operation of that name.
var RemoveOperation = Operation[string, None]{"/api/broker/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (None, error) {
		return None{}, s.Broker.RemoveOperation(ctx, actor, name)
	}}

// OperationTrial is a person's test call.
type OperationTrial struct {
	Operation string         `json:"operation"`
	Fields    []broker.Field `json:"fields"`
}

// TryOperation makes a test call.
var TryOperation = Operation[OperationTrial, broker.Reply]{"/api/broker/try",
	func(ctx context.Context, s *station.Station, actor account.Actor, trial OperationTrial) (broker.Reply, error) {
		return s.Broker.Try(ctx, actor, trial.Operation, trial.Fields)
	}}

// SetModelRoute turns a model route on, or changes it.
var SetModelRoute = Operation[broker.RouteDraft, settings.ModelRoute]{"/api/broker/routes/set",
	func(ctx context.Context, s *station.Station, actor account.Actor, draft broker.RouteDraft) (settings.ModelRoute, error) {
		return s.Broker.SetRoute(ctx, actor, draft)
	}}

// RemoveModelRoute turns a model route off.
var RemoveModelRoute = Operation[settings.ModelAPI, None]{"/api/broker/routes/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, api settings.ModelAPI) (None, error) {
		return None{}, s.Broker.RemoveRoute(ctx, actor, api)
	}}

// SetPrice adds or replaces a model's price.
var SetPrice = Operation[broker.PriceDraft, settings.Price]{"/api/broker/prices/set",
	func(ctx context.Context, s *station.Station, actor account.Actor, draft broker.PriceDraft) (settings.Price, error) {
		return s.Broker.SetPrice(ctx, actor, draft)
	}}

// RemovePrice removes the price of that model.
var RemovePrice = Operation[string, None]{"/api/broker/prices/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, model string) (None, error) {
		return None{}, s.Broker.RemovePrice(ctx, actor, model)
	}}

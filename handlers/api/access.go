package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// AccessChange turns the master switch. A port goes only with On.
type AccessChange struct {
	On   bool `json:"on"`
	Port *int `json:"port,omitzero"`
}

// SetAccess opens or closes the endpoint.
var SetAccess = Operation[AccessChange, settings.Access]{"/api/access",
	func(ctx context.Context, s *station.Station, actor account.Actor, in AccessChange) (settings.Access, error) {
		if in.On && in.Port != nil {
			return s.Settings.OpenAt(ctx, actor, *in.Port)
		}
		return s.Settings.SetAccess(ctx, actor, in.On)
	}}

// AreasChange turns the switches of some areas.
type AreasChange struct {
	On    bool                `json:"on"`
	Areas []capability.AreaID `json:"areas"`
}

// SetAreas opens or closes areas.
var SetAreas = Operation[AreasChange, settings.Access]{"/api/areas",
	func(ctx context.Context, s *station.Station, actor account.Actor, in AreasChange) (settings.Access, error) {
		return s.Settings.SetAreas(ctx, actor, in.On, in.Areas...)
	}}

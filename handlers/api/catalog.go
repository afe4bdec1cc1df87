package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/station"
)

// CatalogQuery asks for the stored catalog.
type CatalogQuery struct {
	Refresh bool          `json:"refresh,omitzero"` // scan first
	Only    []catalog.Ref `json:"only,omitempty"`   // by kind and name; empty for all
}

// ListCatalog returns every place of every server and skill.
var ListCatalog = Operation[CatalogQuery, catalog.Inventory]{"/api/catalog",
	func(ctx context.Context, s *station.Station, actor account.Actor, in CatalogQuery) (catalog.Inventory, error) {
		if in.Refresh {
			if err := s.Catalog.Refresh(ctx, actor, in.Only...); err != nil {
				return catalog.Inventory{}, err
			}
		}
		return s.Catalog.Inventory(ctx, actor, in.Only...)
	}}

// AddServers registers servers as requested.
var AddServers = Operation[[]catalog.NewServer, []catalog.Place]{"/api/servers/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, in []catalog.NewServer) ([]catalog.Place, error) {
		return s.Catalog.AddServer(ctx, actor, in...)
	}}

// RemoveServer takes the server of that name from behind the endpoint.
var RemoveServer = Operation[string, None]{"/api/servers/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (None, error) {
		return None{}, s.Catalog.RemoveServer(ctx, actor, name)
	}}

// Inspection is a server's receipt with the tools that it listed.
type Inspection struct {
	Receipt catalog.Receipt    `json:"receipt"`
	Tools   []catalog.CardTool `json:"tools"`
}

// InspectServer starts a server, lists its tools and stops it.
var InspectServer = Operation[OnHost, Inspection]{"/api/servers/inspect",
	func(ctx context.Context, s *station.Station, actor account.Actor, in OnHost) (Inspection, error) {
		receipt, err := s.Catalog.InspectOn(ctx, actor, in.Ref, in.Host)
		if err != nil || !receipt.Initialized {
			return Inspection{Receipt: receipt}, err
		}
		card, err := s.Catalog.CardOn(ctx, actor, receipt.Ref, receipt.Host)
		return Inspection{receipt, card.Tools}, err
	}}

// Approve pins one identity.
var Approve = Operation[catalog.Approval, []catalog.Pinned]{"/api/catalog/approve",
	func(ctx context.Context, s *station.Station, actor account.Actor, in catalog.Approval) ([]catalog.Pinned, error) {
		return s.Catalog.Approve(ctx, actor, in)
	}}

// Revoke takes back an identity's approval.
var Revoke = Operation[catalog.Ref, []catalog.Ref]{"/api/catalog/revoke",
	func(ctx context.Context, s *station.Station, actor account.Actor, in catalog.Ref) ([]catalog.Ref, error) {
		return s.Catalog.Revoke(ctx, actor, in)
	}}

package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/station"
)

// OnHost names an identity and, if one is chosen, a host by its id or name.
type OnHost struct {
	catalog.Ref
	Host string `json:"host,omitzero"`
}

// Compare returns an identity's readiness on each host.
var Compare = Operation[catalog.Ref, []catalog.Readiness]{"/api/catalog/compare",
	func(ctx context.Context, s *station.Station, actor account.Actor, in catalog.Ref) ([]catalog.Readiness, error) {
		return s.Catalog.Compare(ctx, actor, in)
	}}

// Send orders a transfer.
var Send = Operation[catalog.Order, catalog.Transfer]{"/api/transfers/send",
	func(ctx context.Context, s *station.Station, actor account.Actor, in catalog.Order) (catalog.Transfer, error) {
		return s.Catalog.Send(ctx, actor, in)
	}}

// NamedTransfer is a transfer with the name of its host.
type NamedTransfer struct {
	catalog.Transfer
	HostName string `json:"host_name"`
}

// ListTransfers returns the transfers, newest first.
var ListTransfers = Operation[None, []NamedTransfer]{"/api/transfers",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) ([]NamedTransfer, error) {
		transfers, err := s.Catalog.Transfers(ctx, actor)
		named := make([]NamedTransfer, len(transfers))
		for i, t := range transfers {
			named[i] = NamedTransfer{*t, s.Fleet.Name(t.Host)}
		}
		return named, err
	}}

// CancelTransfer withdraws the transfer with that id.
var CancelTransfer = Operation[string, None]{"/api/transfers/cancel",
	func(ctx context.Context, s *station.Station, actor account.Actor, id string) (None, error) {
		return None{}, s.Catalog.CancelTransfer(ctx, actor, id)
	}}

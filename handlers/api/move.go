package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/station"
)

// PreviewServe says what moving the server at a place behind the endpoint would do.
var PreviewServe = Operation[string, catalog.ServePreview]{"/api/moves/preview",
	func(ctx context.Context, s *station.Station, actor account.Actor, place string) (catalog.ServePreview, error) {
		return s.Catalog.PreviewServe(ctx, actor, place)
	}}

// Serving names a preview that a person has agreed to.
type Serving struct {
	Place string `json:"place"`
	Seen  string `json:"seen"`
}

// Serve moves a server behind the endpoint.
var Serve = Operation[Serving, catalog.Move]{"/api/moves/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Serving) (catalog.Move, error) {
		return s.Catalog.Serve(ctx, actor, in.Place, in.Seen)
	}}

// ListMoves returns the moves of the servers with a name, oldest first.
var ListMoves = Operation[string, []catalog.Move]{"/api/moves",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) ([]catalog.Move, error) {
		return s.Catalog.Moves(ctx, actor, name)
	}}

// UndoServe undoes the move with that id.
var UndoServe = Operation[int64, catalog.Undone]{"/api/moves/undo",
	func(ctx context.Context, s *station.Station, actor account.Actor, id int64) (catalog.Undone, error) {
		return s.Catalog.UndoServe(ctx, actor, id)
	}}

// Diagnose says why a capability does not work, at each of its places.
var Diagnose = Operation[OnHost, []catalog.Diagnosis]{"/api/catalog/diagnose",
	func(ctx context.Context, s *station.Station, actor account.Actor, in OnHost) ([]catalog.Diagnosis, error) {
		return s.Catalog.DiagnoseOn(ctx, actor, in.Ref, in.Host)
	}}

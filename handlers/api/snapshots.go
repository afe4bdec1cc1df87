package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/snapshot"
	"interlock/internal/station"
)

// ListSnapshots returns the snapshots, newest first.
var ListSnapshots = Operation[None, []snapshot.Snapshot]{"/api/snapshots",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) ([]snapshot.Snapshot, error) {
		return s.Snapshots.List(ctx, actor)
	}}

// TakeSnapshot takes a snapshot with that name.
var TakeSnapshot = Operation[string, snapshot.Snapshot]{"/api/snapshots/take",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (snapshot.Snapshot, error) {
		return s.Snapshots.Take(ctx, actor, name)
	}}

// PreviewSnapshot returns what restoring the snapshot with that id would change.
var PreviewSnapshot = Operation[int64, snapshot.Preview]{"/api/snapshots/preview",
	func(ctx context.Context, s *station.Station, actor account.Actor, id int64) (snapshot.Preview, error) {
		return s.Snapshots.Preview(ctx, actor, id)
	}}

// SeenSnapshot names a snapshot and the changes that its preview showed.
type SeenSnapshot struct {
	ID   int64  `json:"id"`
	Seen string `json:"seen"`
}

// RestoreSnapshot makes the changes that a preview showed.
var RestoreSnapshot = Operation[SeenSnapshot, None]{"/api/snapshots/restore",
	func(ctx context.Context, s *station.Station, actor account.Actor, in SeenSnapshot) (None, error) {
		return None{}, s.Snapshots.Restore(ctx, actor, in.ID, in.Seen)
	}}

// DeleteSnapshot deletes the snapshot with that id.
var DeleteSnapshot = Operation[int64, None]{"/api/snapshots/delete",
	func(ctx context.Context, s *station.Station, actor account.Actor, id int64) (None, error) {
		return None{}, s.Snapshots.Delete(ctx, actor, id)
	}}

// RestoreBackup has the server start again on the backup that waits in its data folder.
var RestoreBackup = Operation[None, None]{"/api/restore",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (None, error) {
		return None{}, s.RestoreBackup(ctx, actor)
	}}

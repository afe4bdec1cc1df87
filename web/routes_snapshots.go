package web

import (
	"interlock/handlers"
	"interlock/internal/account"
)

func snapshotRoutes(h *handlers.Handlers) []route {
	return []route{
		{get, "/snapshots", account.Read, h.Snapshots},
		{get, "/snapshots/:id", account.Read, h.Snapshot},
		{post, "/snapshots", account.Administer, h.SnapshotTake},
		{post, "/snapshots/:id/restore", account.Administer, h.SnapshotRestore},
		{post, "/snapshots/:id/delete", account.Administer, h.SnapshotDelete},
	}
}

package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/views"
)

// Snapshots lists the snapshots.
func (h *Handlers) Snapshots(c echo.Context) error {
	snapshots, err := h.station.Snapshots.List(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return h.page(c, "Snapshots", views.Snapshots(snapshots))
}

// Snapshot shows what restoring one would change.
func (h *Handlers) Snapshot(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	preview, err := h.station.Snapshots.Preview(ctx(c), actor(c), id)
	if err != nil {
		return err
	}
	return h.page(c, preview.Name, views.Snapshot(preview))
}

// SnapshotTake takes a snapshot.
func (h *Handlers) SnapshotTake(c echo.Context) error {
	_, err := h.station.Snapshots.Take(ctx(c), actor(c), c.FormValue("name"))
	return outcome(c, err, "Snapshot taken.")
}

// SnapshotRestore makes the changes that the page showed.
func (h *Handlers) SnapshotRestore(c echo.Context) error {
	return onSnapshot(c, "Restored. The newest snapshot undoes this.", func(id int64) error {
		return h.station.Snapshots.Restore(ctx(c), actor(c), id, c.QueryParam("seen"))
	})
}

// SnapshotDelete deletes a snapshot.
func (h *Handlers) SnapshotDelete(c echo.Context) error {
	return onSnapshot(c, "Snapshot deleted.", func(id int64) error { return h.station.Snapshots.Delete(ctx(c), actor(c), id) })
}

func onSnapshot(c echo.Context, toast string, change func(id int64) error) error {
	id, err := pathID(c)
	if err == nil {
		err = change(id)
	}
	if err != nil {
		return err
	}
	return goTo(c, "/snapshots", toast)
}

package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/views"
)

// CardDiagnose scans again, and says why an identity does not work.
func (h *Handlers) CardDiagnose(c echo.Context) error {
	diagnoses, err := h.station.Catalog.DiagnoseOn(ctx(c), actor(c), cardRef(c), cardHost(c))
	if err != nil {
		return err
	}
	return fragment(c, views.Diagnoses(diagnoses, h.names()))
}

// ServePreview scans again, and shows what moving a server behind the endpoint would do.
func (h *Handlers) ServePreview(c echo.Context) error {
	preview, err := h.station.Catalog.PreviewServe(ctx(c), actor(c), c.Param("place"))
	if err != nil {
		return err
	}
	return fragment(c, views.ServePreview(preview))
}

// Serve moves a server behind the endpoint, as its preview showed.
func (h *Handlers) Serve(c echo.Context) error {
	move, err := h.station.Catalog.Serve(ctx(c), actor(c), c.Param("place"), c.QueryParam("seen"))
	if err != nil {
		return err
	}
	return goTo(c, views.CardURL(move.Ref), "It is served through Interlock now.")
}

// ServeUndo puts a moved server back into its provider's settings.
func (h *Handlers) ServeUndo(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	undone, err := h.station.Catalog.UndoServe(ctx(c), actor(c), id)
	if !undone.Exact {
		return outcome(c, err, "Moved back. Later changes to the file were kept.")
	}
	return outcome(c, err, "Moved back. The file is exactly as it was.")
}

package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/docs"
	"interlock/views"
)

// Guide shows a page of the manual, or its contents.
func (h *Handlers) Guide(c echo.Context) (err error) {
	page := docs.Pages()[0]
	if name := c.Param("page"); name != "" {
		if page, err = docs.Read(name); err != nil {
			return err
		}
	}
	return h.page(c, page.Title, views.Guide(page, c.QueryParam("q")))
}

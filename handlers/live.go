package handlers

import (
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"interlock/views"
)

const (
	// streamPause lets the topics of a busy station gather between two messages.
	streamPause = 100 * time.Millisecond
	// streamCheck is how soon a quiet stream notices that its session expired, or was ended by another process.
	streamCheck = 10 * time.Second
)

// Live streams the names of the topics that change, for as long as the session lasts.
func (h *Handlers) Live(c echo.Context) error {
	listener := h.station.Store.Listen()
	defer listener.Close()
	stream := c.Response()
	stream.Header().Set(echo.HeaderContentType, "text/event-stream")
	stream.WriteHeader(http.StatusOK)
	for {
		stream.Flush()
		select {
		case <-ctx(c).Done():
			return nil
		case <-listener.Ready:
		case <-time.After(streamCheck):
		}
		if _, err := h.Session(c); err != nil {
			return err
		}
		for _, topic := range listener.Take() {
			if _, err := fmt.Fprintf(stream, "event: changed\ndata: %s\n\n", topic); err != nil {
				return err
			}
		}
		stream.Flush()
		time.Sleep(streamPause)
	}
}

// Nav renders the navigation with its present counts.
func (h *Handlers) Nav(c echo.Context) error {
	return fragment(c, views.Navigation(h.nav(c, c.QueryParam("at"))))
}

func (h *Handlers) nav(c echo.Context, at string) views.Nav {
	nav := views.Nav{At: at}
	// A role that may not answer Asks gets an error, and is shown none.
	if asks, _ := h.station.Asks.List(actor(c)); len(asks) > 0 {
		nav.Asks, nav.NewestAsk = len(asks), asks[len(asks)-1].ID
	}
	// If the catalog cannot be read, its own page says so; the other pages must still open.
	nav.ToReview, _ = h.station.Catalog.Waiting(ctx(c), actor(c))
	return nav
}

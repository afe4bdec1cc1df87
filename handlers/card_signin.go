package handlers

import (
	"github.com/labstack/echo/v4"

	"interlock/internal/oauth"
	"interlock/views"
)

// signInRedirect keeps the host as the browser spells it, since the session's cookie goes only there.
func signInRedirect(c echo.Context) string { return "http://" + c.Request().Host + "/oauth/callback" }

// CardSignIn sends the browser to a server's authority. A script does that: the
// pages' policy lets no form lead elsewhere.
func (h *Handlers) CardSignIn(c echo.Context) error {
	page, err := h.station.Catalog.BeginSignIn(ctx(c), actor(c), cardRef(c), oauth.Request{
		Redirect: signInRedirect(c), ClientID: c.FormValue("client_id"), ClientSecret: c.FormValue("client_secret"),
	})
	if err != nil {
		return err
	}
	return goTo(c, page, "")
}

// CardSignedIn takes the browser back from the authority. It is the one GET that
// changes something: the state, which only a POST gives out, stands in for the proof.
func (h *Handlers) CardSignedIn(c echo.Context) error {
	ref, err := h.station.Catalog.FinishSignIn(ctx(c), actor(c), c.QueryParams())
	if err != nil {
		return err
	}
	return goTo(c, views.CardURL(ref), "")
}

// CardSignOut forgets a server's sign-in.
func (h *Handlers) CardSignOut(c echo.Context) error {
	revoked, err := h.station.Catalog.SignOut(ctx(c), actor(c), cardRef(c))
	if revoked {
		return outcome(c, err, "Signed out, and the tokens are revoked.")
	}
	return outcome(c, err, "Signed out. The service did not confirm a revocation, so remove Interlock's access there too.")
}

package handlers

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/vault"
	"interlock/views"
)

// proofHeader carries a second secret, without which the cookie opens nothing.
// Browsers send a cookie to every port of a host, so also to a development server
// that an agent runs; they keep the proof, in local storage, for this port alone.
const proofHeader = "Interlock-Proof"

const secretValue = "secret"

func newCookies(v *vault.Vault) *sessions.CookieStore {
	cookies := sessions.NewCookieStore(v.Key("signing cookies"), v.Key("encrypting cookies"))
	// Not Secure: Safari would drop the cookie on a loopback address, which has no TLS.
	cookies.Options = &sessions.Options{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	cookies.MaxAge(int(account.SessionLifetime.Seconds()))
	return cookies
}

// cookie is named after the host, so that two stations on one computer keep their own.
func (h *Handlers) cookie(c echo.Context) *sessions.Session {
	// A cookie that cannot be read comes back empty, which is what it is worth.
	cookie, _ := h.cookies.New(c.Request(), "interlock_"+h.station.Store.Host)
	return cookie
}

func (h *Handlers) sessionSecret(c echo.Context) string {
	secret, _ := h.cookie(c).Values[secretValue].(string)
	return secret
}

func (h *Handlers) proof(secret string) string {
	return h.station.Vault.Fingerprint([]byte("session proof"), []byte(secret))
}

// Session returns who is signed in in the browser that sent the request.
func (h *Handlers) Session(c echo.Context) (account.Bearer, error) {
	secret := h.sessionSecret(c)
	if secret != "" && subtle.ConstantTimeCompare([]byte(c.Request().Header.Get(proofHeader)), []byte(h.proof(secret))) != 1 {
		return account.Bearer{}, fault.New(fault.Unauthenticated, "This browser has not signed in at this address, so nothing was changed. Sign in again.")
	}
	return h.station.Accounts.Authenticate(ctx(c), account.Session, secret)
}

// askForProof answers a navigation that is not signed in. If it brought a cookie
// and no proof, the browser may well have one, and is asked to send it.
func (h *Handlers) askForProof(c echo.Context) error {
	if h.sessionSecret(c) != "" && c.Request().Header.Get(proofHeader) == "" {
		return fragment(c, views.Opener())
	}
	return goTo(c, views.Link("/login", "next", c.Request().URL.RequestURI()), "")
}

// signIn gives the browser a new session for the form's name and password.
func (h *Handlers) signIn(c echo.Context, next string) error {
	secret, err := h.station.Accounts.SignIn(ctx(c), c.FormValue("name"), c.FormValue("password"), browserName(c.Request().UserAgent()), h.sessionSecret(c))
	if err != nil {
		return err
	}
	cookie := h.cookie(c)
	cookie.Values[secretValue] = secret
	if err := cookie.Save(c.Request(), c.Response()); err != nil {
		return err
	}
	c.Response().Header().Set(proofHeader, h.proof(secret))
	return goTo(c, next, "")
}

// Logout ends this browser's session.
func (h *Handlers) Logout(c echo.Context) error {
	session := account.BearerIn(ctx(c))
	if err := h.station.Accounts.Revoke(ctx(c), session.Actor, session.Credential); err != nil {
		return err
	}
	cookie := h.cookie(c)
	cookie.Options.MaxAge = -1
	if err := cookie.Save(c.Request(), c.Response()); err != nil {
		return err
	}
	return goTo(c, "/login", "")
}

// browserName looks in this order because each browser also names those after it.
func browserName(userAgent string) string {
	for _, browser := range [...][2]string{{"Edg/", "Edge"}, {"Firefox/", "Firefox"}, {"Chrome/", "Chrome"}, {"Safari/", "Safari"}} {
		if strings.Contains(userAgent, browser[0]) {
			return browser[1]
		}
	}
	return "Unknown browser"
}

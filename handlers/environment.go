package handlers

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/vault"
	"interlock/views"
)

func (h *Handlers) environmentPage(c echo.Context) (views.EnvironmentPage, error) {
	env := h.station.Environment
	entries, entriesErr := env.List(actor(c))
	servers, serversErr := env.Servers(actor(c))
	requests, requestsErr := env.Requests(actor(c))
	key, keyErr := env.Key(actor(c))
	inline, inlineErr := h.station.Catalog.WithInlineSecrets(ctx(c), actor(c))
	page := views.EnvironmentPage{Entries: entries, Servers: servers, Requests: requests, Key: key, Inline: inline, Names: h.names()}
	return page, errors.Join(entriesErr, serversErr, requestsErr, keyErr, inlineErr)
}

// Environment lists the variables and secrets.
func (h *Handlers) Environment(c echo.Context) error {
	page, err := h.environmentPage(c)
	if err != nil {
		return err
	}
	return h.page(c, "Environment", views.Environment(page))
}

func typedValue(c echo.Context) string {
	return environment.Typed(strings.ReplaceAll(c.FormValue("value"), "\r\n", "\n"))
}

// chosenGrants reads the fields of a recipient, whose "to" is itself a query. There is none if it is empty.
func chosenGrants(c echo.Context) []environment.Grant {
	to, _ := url.ParseQuery(c.FormValue("to")) // what is malformed names no recipient, and is refused as that
	g := environment.Grant{Tasks: to.Has("tasks"), Server: environment.Server{
		Name: to.Get("server"), Digest: capability.Digest(to.Get("digest")), Project: to.Get("project"), Host: to.Get("host"),
	}}
	if g.Tasks {
		g.Provider, g.Host = capability.Provider(c.FormValue("provider")), c.FormValue("host")
	}
	if c.FormValue("to") == "" || c.FormValue("kind") == string(environment.UseOnly) {
		return nil
	}
	return []environment.Grant{g}
}

// EnvironmentAdd stores a new variable or secret.
func (h *Handlers) EnvironmentAdd(c echo.Context) error {
	setting := environment.Setting{Ref: entryRef(c), Kind: environment.Kind(c.FormValue("kind")), Value: typedValue(c), Grants: chosenGrants(c), New: true}
	return outcome(c, h.station.Environment.Set(ctx(c), actor(c), setting), "Added.")
}

// EnvironmentImport takes in a .env file or, with preview in the query, shows what that would do.
func (h *Handlers) EnvironmentImport(c echo.Context) error {
	file, _, err := c.Request().FormFile("file")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	}
	in := environment.Import{
		Project: c.FormValue("project"), Replace: c.FormValue("replace") != "", Grants: chosenGrants(c),
		DryRun: c.QueryParam("preview") != "", Kinds: map[string]environment.Kind{},
	}
	if err != nil && in.DryRun {
		return fragment(c, views.ImportPreview(nil, ""))
	} else if err != nil {
		return fault.Field("file", "Choose a .env file.")
	}
	defer file.Close()
	if in.File, err = io.ReadAll(file); err != nil {
		return err
	}
	for field, values := range c.Request().PostForm {
		if name, isKind := strings.CutPrefix(field, "kind-of-"); isKind && !in.DryRun {
			in.Kinds[name] = environment.Kind(values[0])
		}
	}
	report, err := h.station.Environment.Import(ctx(c), actor(c), in)
	switch {
	case in.DryRun && fault.Is(err, fault.Invalid):
		return fragment(c, views.ImportPreview(nil, fault.Public(err).Message))
	case err != nil:
		return err
	case in.DryRun:
		return fragment(c, views.ImportPreview(report, ""))
	}
	return goTo(c, "/environment", environment.Tally(report))
}

// EnvironmentMove moves a server's inline secrets here.
func (h *Handlers) EnvironmentMove(c echo.Context) error {
	moved, err := h.station.Catalog.MoveSecrets(ctx(c), actor(c), c.QueryParam("server"))
	if err != nil {
		return err
	}
	return goTo(c, "/environment", moved.Summary())
}

// EnvironmentAccept does what an agent asked for.
func (h *Handlers) EnvironmentAccept(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	return outcome(c, h.station.Environment.Accept(ctx(c), actor(c), id, typedValue(c), chosenGrants(c)...), "Accepted.")
}

// EnvironmentDecline closes an agent's request.
func (h *Handlers) EnvironmentDecline(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	return outcome(c, h.station.Environment.Decline(ctx(c), actor(c), id), "Declined.")
}

// EnvironmentUnlock looks for the key again.
func (h *Handlers) EnvironmentUnlock(c echo.Context) error {
	return outcome(c, h.station.Environment.Unlock(actor(c)), "The key is back.")
}

// EnvironmentNewKey gives up on a lost key.
func (h *Handlers) EnvironmentNewKey(c echo.Context) error {
	return outcome(c, h.station.Environment.NewKey(ctx(c), actor(c)), "There is a new key. Enter the secrets again.")
}

// EnvironmentMoveKey puts the key in the keyring or in a file.
func (h *Handlers) EnvironmentMoveKey(c echo.Context) error {
	return outcome(c, h.station.Environment.MoveKey(ctx(c), actor(c), vault.Place(c.QueryParam("to"))), "The key was moved.")
}

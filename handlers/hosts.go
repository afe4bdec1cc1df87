package handlers

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/settings"
	"interlock/views"
)

// Hosts lists the hosts that the query selects.
func (h *Handlers) Hosts(c echo.Context) error {
	page := views.HostsPage{Link: h.station.Fleet.Link(), Text: c.QueryParam("q")}
	var matches []fleet.Host
	for _, host := range h.station.Fleet.Hosts() {
		if host.Revoked.IsZero() {
			if page.Members++; host.Online {
				page.Online++
			}
		}
		if strings.Contains(strings.ToLower(host.Name+" "+host.OS+" "+host.Version), strings.ToLower(strings.TrimSpace(page.Text))) {
			matches = append(matches, host)
		}
	}
	const size = views.HostsPageSize
	offset := min(pageOffset(c, size), lastPageOffset(len(matches), size))
	page.Matches, page.Page, page.Rows = len(matches), offset/size, matches[offset:min(len(matches), offset+size)]
	return h.page(c, "Hosts", views.Hosts(page))
}

// Host shows one host, and asks it what its hooks enforce.
func (h *Handlers) Host(c echo.Context) error {
	host, err := h.station.Fleet.Host(c.Param("host"))
	if err != nil {
		return err
	}
	page := views.HostPage{Host: host, Names: h.names()}
	if page.Catalog, err = h.station.Catalog.Summary(ctx(c), actor(c), host.ID); err != nil {
		return err
	}
	if page.Providers, err = h.station.Catalog.Providers(ctx(c), host.ID); err != nil {
		return err
	}
	if page.Standings, err = h.station.Hooks.EnforcementOn(ctx(c), actor(c), host.ID); err != nil {
		page.Silence = fault.Public(err).Message
	}
	for _, project := range h.station.Settings.View().Projects {
		if folder := project.Folders[host.ID]; folder != "" {
			page.Folders = append(page.Folders, views.Option{Value: folder, Label: views.PlainText(project.Name)})
		}
	}
	for _, path := range page.Catalog.Folders {
		found := views.FoundFolder{Path: path}
		if project, err := h.station.Settings.View().Project(settings.FolderName(path)); err == nil && project.Folders[host.ID] == "" {
			found.Namesake = views.Option{Value: project.ID, Label: views.PlainText(project.Name)}
		}
		page.Found = append(page.Found, found)
	}
	if actor(c).Need(account.Administer) == nil {
		page.Secrets = h.station.Environment.SecretsOn(h.station.Fleet, host.ID)
	}
	return h.page(c, views.PlainText(host.Name), views.Host(page))
}

// HostHooks shows in one line what a host's hooks enforce.
func (h *Handlers) HostHooks(c echo.Context) error {
	standings, _ := h.station.Hooks.EnforcementOn(ctx(c), actor(c), c.Param("host")) // it reads Unknown, and the host's page says why
	return fragment(c, views.HookSummary(standings))
}

// HostInvite makes an invitation and shows it, once.
func (h *Handlers) HostInvite(c echo.Context) error {
	invitation, err := h.station.Fleet.Invite(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return fragment(c, views.Invitation(invitation))
}

// HostRevoke cuts a host off.
func (h *Handlers) HostRevoke(c echo.Context) error {
	said, err := h.station.RevokeHost(ctx(c), actor(c), c.Param("host"))
	return outcome(c, err, said)
}

// HostFolder says where a project is on a host, or makes a new one of a folder there.
func (h *Handlers) HostFolder(c echo.Context) error {
	at := settings.HostFolder{Host: c.Param("host"), Path: c.FormValue("folder")}
	if project := c.FormValue("project"); project != "" {
		return outcome(c, h.station.Catalog.SetFolder(ctx(c), actor(c), project, at), "Saved.")
	}
	_, err := h.station.Catalog.AddProject(ctx(c), actor(c), "", at)
	return outcome(c, err, "Project added.")
}

// LinkOn opens the link.
func (h *Handlers) LinkOn(c echo.Context) error {
	field := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	options := fleet.Options{Listen: field("listen"), Advertise: field("advertise"), URL: field("url"), CA: field("ca")}
	if options.URL == "" {
		options.Listen = cmp.Or(options.Listen, fleet.DefaultListen)
	}
	_, err := h.station.Fleet.TurnOn(ctx(c), actor(c), options)
	return outcome(c, err, "The link is on.")
}

// LinkOff closes the link.
func (h *Handlers) LinkOff(c echo.Context) error {
	return outcome(c, h.station.Fleet.TurnOff(ctx(c), actor(c)), "The link is off.")
}

// LinkRunsNothing says whether agents' commands and servers may start as the station's user.
func (h *Handlers) LinkRunsNothing(c echo.Context) error {
	on, err := switchedOn(c)
	if err == nil {
		err = h.station.Fleet.SetRunsNothing(ctx(c), actor(c), on)
	}
	return outcome(c, err, "")
}

package catalog

import (
	"cmp"
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/settings"
)

const maxFolder = 4096

// checkFolder has a host, named by its id or name, check a folder and resolve its symbolic links. An empty path stays so.
func (c *Catalog) checkFolder(ctx context.Context, at settings.HostFolder) (settings.HostFolder, error) {
	host, err := c.fleet.Host(at.Host)
	if at.Host, at.Path = host.ID, strings.TrimSpace(at.Path); err != nil || at.Path == "" {
		return at, err
	}
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	if at.Path, err = askFolder.Call(ctx, c.fleet, host.ID, at.Path); err == nil && (at.Path == "" || len(at.Path) > maxFolder) {
		err = fault.Field("folder", "%s answered with no path, or with one of more than %d bytes.", host.Name, maxFolder)
	}
	return at, err
}

// SetFolder says where a project is on a host. An empty path takes the project off that host.
func (c *Catalog) SetFolder(ctx context.Context, actor account.Actor, project string, at settings.HostFolder) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	at, err := c.checkFolder(ctx, at)
	if err != nil {
		return err
	}
	return c.settings.SetProjectFolder(ctx, actor, project, at, c.fleet.Name(at.Host))
}

// AddProject makes a project of a folder on any host. An empty name is taken from the folder.
func (c *Catalog) AddProject(ctx context.Context, actor account.Actor, name string, at settings.HostFolder) (*settings.Project, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return nil, err
	}
	at.Host = cmp.Or(at.Host, c.store.Host)
	at, err := c.checkFolder(ctx, at)
	if err != nil {
		return nil, err
	}
	if at.Path == "" {
		return nil, fault.Field("folder", "Give the folder's full path.")
	}
	return c.settings.AddProjectAt(ctx, actor, name, at)
}

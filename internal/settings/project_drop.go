package settings

import (
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/journal"
)

// DropFoldersOn takes every project's folder on the host with that id away, and forgets those that were dismissed there.
func (s *Settings) DropFoldersOn(ctx context.Context, host, hostName string) error {
	_, err := s.Commit(ctx, account.System, Change{Area: journal.AreaStation, Name: "Projects", Edit: func(c *Config) (string, error) {
		for _, p := range c.Projects {
			delete(p.Folders, host)
		}
		c.Dismissed = slices.DeleteFunc(slices.Clone(c.Dismissed), func(each HostFolder) bool { return each.Host == host })
		return hostName + " joins again, and has no project's folder until it is given one", nil
	}})
	return err
}

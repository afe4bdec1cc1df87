package station

import (
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/vault"
)

// KeyringVariable keeps a new key for secrets out of the OS keyring when it is "off".
const KeyringVariable = "INTERLOCK_KEYRING"

// hasKeyring reports whether the machine may have an OS keyring. One that stands in for another has none.
func (c Config) hasKeyring() bool {
	switch m := c.Machine; {
	case m.Getenv(KeyringVariable) == "off":
		return false
	case m.OS == "linux":
		return m.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
	default:
		return m.SystemRoot == ""
	}
}

func (s *Station) newEnvironment() *environment.Service {
	return environment.New(environment.Config{
		Store: s.Store, Journal: s.Journal, Vault: s.Vault, Safe: vault.NewSafe(s.Data, s.hasKeyring()), Settings: s.Settings,
		Servers: func() []environment.Server { return s.Catalog.Recipients() },
		Host: func(idOrName string) (id, name string, err error) {
			host, err := s.Fleet.Host(idOrName)
			if err == nil && !host.Revoked.IsZero() {
				err = fault.New(fault.NotFound, "The host %s was revoked.", host.Name)
			}
			return host.ID, host.Name, err
		},
	})
}

package station

import (
	"cmp"
	"path/filepath"

	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/vault"
)

// DefaultWebPort is where `serve` puts the pages unless told otherwise.
const DefaultWebPort = 7480

// Protection returns what agents are kept away from, whatever the rules say.
func (c Config) Protection(current *settings.Config) policy.Protection {
	data := filepath.ToSlash(c.Data)
	paths := []string{policy.Exactly(c.Data)}
	fixed, inProjects := c.Machine.HookSettings()
	for _, file := range fixed {
		paths = append(paths, policy.Exactly(file))
	}
	for _, file := range inProjects {
		paths = append(paths, "**/"+file)
	}
	return policy.Protection{
		Paths:   paths,
		Secrets: []string{data + "/" + vault.KeyFile},
		Ports:   []int{cmp.Or(c.WebPort, DefaultWebPort), current.Access.Port},
	}
}

package station

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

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
	for _, file := range c.Background().Definitions() {
		paths = append(paths, policy.Exactly(file))
	}
	var folders []string
	fixed, inProjects := c.Machine.HookSettings()
	for _, file := range fixed {
		paths, folders = append(paths, policy.Exactly(file)), append(folders, policy.Exactly(filepath.Dir(file)))
	}
	for _, file := range inProjects {
		paths, folders = append(paths, "**/"+file), append(folders, "**/"+path.Dir(file))
	}
	return policy.Protection{
		Paths:   paths,
		Folders: slices.Compact(folders),
		Secrets: []string{data + "/" + vault.KeyFile, data + "/" + vault.SecretKeyFile},
		Ports:   []int{cmp.Or(c.WebPort, DefaultWebPort), current.Access.Port},
	}
}

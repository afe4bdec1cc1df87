package station

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/shell"
	"interlock/internal/vault"
)

// DefaultWebPort is where `serve` puts the pages unless told otherwise.
const DefaultWebPort = 7480

// Protection returns what agents are kept away from, whatever the rules say.
func (c Config) Protection(current *settings.Config) policy.Protection {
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
		Secrets: c.keyFiles(),
		Ports:   []int{cmp.Or(c.WebPort, DefaultWebPort), current.Access.Port},
		Server: func() (shell.Process, bool) {
			presence, err := Present(c.Data)
			return presence.Process, err == nil
		},
	}
}

// keyFiles includes those that a restore has set aside, which are often the same keys.
func (c Config) keyFiles() (files []string) {
	for _, folder := range append(c.replaced(), c.Data) {
		for _, name := range vault.Files {
			files = append(files, filepath.ToSlash(filepath.Join(folder, name)))
		}
	}
	return files
}

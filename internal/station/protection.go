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
	"interlock/store"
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
		Secrets: c.privateFiles(),
		Ports:   []int{cmp.Or(c.WebPort, DefaultWebPort), current.Access.Port},
		Server: func() (shell.Process, bool) {
			presence, err := Present(c.Data)
			return presence.Process, err == nil
		},
	}
}

// privateFiles returns the keys and the database, with those that a restore has set aside.
func (c Config) privateFiles() (files []string) {
	for _, folder := range append(c.replaced(), c.Data) {
		for _, name := range append([]string{store.File, store.File + "-wal"}, vault.Files...) {
			files = append(files, filepath.ToSlash(filepath.Join(folder, name)))
		}
	}
	return files
}

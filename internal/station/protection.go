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
	return policy.Protection{
		Paths:   []string{data},
		Secrets: []string{data + "/" + vault.KeyFile},
		Ports:   []int{cmp.Or(c.WebPort, DefaultWebPort), current.Access.Port},
	}
}

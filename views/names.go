package views

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
)

// Names gives people's names to the ids of hosts and projects.
type Names struct {
	HostID, HostName string // this computer's
	Home             string // the user's folder on it
	Projects         []Option
	Hosts            []Option // those that are not revoked, this one first
	HostNamed        func(id string) string
}

func (n Names) host(id string) string {
	return n.HostNamed(id)
}

// path spells a path in the home folder as a shell would.
func (n Names) path(path string) string {
	if rest, inside := strings.CutPrefix(path, n.Home+string(filepath.Separator)); inside {
		return "~" + string(filepath.Separator) + rest
	}
	return path
}

func (n Names) project(id string) string {
	if i := slices.IndexFunc(n.Projects, func(p Option) bool { return p.Value == id }); i >= 0 {
		return n.Projects[i].Label
	}
	return id
}

func (n Names) hasProject(id string) bool {
	return hasOption(n.Projects, id)
}

// runsWith names a provider and its host.
func (n Names) runsWith(p capability.Provider, host string) string {
	return p.Title() + " on " + n.host(host)
}

type hostNamesKey struct{}

// WithHostNames returns a context in which components can name hosts. other returns the name of the host with an id, or
// "" for this computer.
func WithHostNames(ctx context.Context, other func(id string) string) context.Context {
	return context.WithValue(ctx, hostNamesKey{}, other)
}

// otherHost returns the name of a host, or "" if it is this computer.
func otherHost(ctx context.Context, id string) string {
	if other, ok := ctx.Value(hostNamesKey{}).(func(string) string); ok {
		return other(id)
	}
	return ""
}

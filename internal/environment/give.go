package environment

import (
	"maps"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// Given is what one process receives. It holds secrets in clear.
type Given struct {
	Values map[string]string
	// Unreadable names a value that it should receive, but that cannot be decrypted.
	Unreadable string
}

// Err says why the process must not be started, if it must not.
func (g Given) Err() error {
	if g.Unreadable == "" {
		return nil
	}
	return unreadable(g.Unreadable)
}

// Equal reports whether a process that has one needs no restart to have the other.
func (g Given) Equal(other Given) bool {
	return g.Unreadable == other.Unreadable && maps.Equal(g.Values, other.Values)
}

// Steers reports whether a configuration puts a value where it chooses what runs: in
// the command, the folder, or a variable such as NODE_OPTIONS.
func (g Given) Steers(written capability.Server) bool {
	choosing := capability.Server{Command: written.Command, Dir: written.Dir, Env: maps.Clone(written.Env)}
	maps.DeleteFunc(choosing.Env, func(name, _ string) bool { return !steers(name) })
	placed := false
	_, err := choosing.Expand(func(name string) (string, bool) {
		_, given := g.Values[name]
		placed = placed || given
		return "", true
	})
	return placed || err != nil
}

// given collects the entries that have a fitting grant.
func (s *Service) given(project string, fitting func(Grant) bool) (given Given) {
	chosen := map[string]*entry{}
	for _, e := range s.state.Load().entries {
		if e.Kind != UseOnly && fits(e.Project, project) && slices.ContainsFunc(e.Grants, fitting) && e.overrides(chosen[e.Name]) {
			chosen[e.Name] = e
		}
	}
	if len(chosen) > 0 {
		given.Values = make(map[string]string, len(chosen))
	}
	for name, e := range chosen {
		if e.readable {
			given.Values[name] = e.value
		} else {
			given.Unreadable = max(given.Unreadable, name)
		}
	}
	return given
}

// overrides puts a project's entry before the station's, and a station's before a joined host's own.
func (e *entry) overrides(other *entry) bool { return other == nil || e.id() > other.id() }

// ForServer returns what a server on this computer receives.
func (s *Service) ForServer(server Server) Given {
	return s.given(server.Project, func(g Grant) bool { return !g.Tasks && g.Server == server })
}

// ForExecution returns, as NAME=value, what a Task of the project with that id receives when it runs on this computer.
func (s *Service) ForExecution(project string, provider capability.Provider) ([]string, error) {
	given := s.given(project, func(g Grant) bool {
		return g.Tasks && fits(g.Project, project) && fits(g.Provider, provider) && (g.Host == "" || g.Host == EveryHost)
	})
	if err := given.Err(); err != nil {
		return nil, err
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(given.Values)) {
		variables = append(variables, name+"="+given.Values[name])
	}
	return variables, nil
}

// Credential returns a use-only secret's value for the broker, which hands it to no process: that of the project
// with that id, if it has one of the name, or else the station's. A variable is no credential.
func (s *Service) Credential(project, name string) (string, error) {
	present := s.state.Load()
	for _, ref := range []Ref{{project, name}, {"", name}} {
		switch e := present.find(ref); {
		case e == nil || e.Kind == Variable:
		case e.Kind != UseOnly:
			return "", fault.New(fault.Conflict, "The secret %s can be given to processes, which could show it to an agent. An admin can make it use-only on the Environment page.", name)
		case !e.readable:
			return "", unreadable(name)
		default:
			return e.value, nil
		}
	}
	return "", fault.New(fault.NotFound, "There is no secret named %s. An admin can add it on the Environment page.", name)
}

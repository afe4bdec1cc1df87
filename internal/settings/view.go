package settings

import (
	"maps"
	"slices"
	"sync"

	"interlock/internal/policy"
)

// Config is everything that a revision holds.
type Config struct {
	Access   Access        `json:"access"`
	Projects []Project     `json:"projects,omitempty"`
	Policy   policy.Policy `json:"policy"` // the station's
}

func newStation() Config { return Config{Access: newAccess()} }

func (c Config) clone() Config {
	c.Access.Areas = slices.Clone(c.Access.Areas)
	c.Policy.Sections = maps.Clone(c.Policy.Sections)
	c.Projects = slices.Clone(c.Projects)
	for i := range c.Projects {
		p := &c.Projects[i]
		p.Folders, p.Policy.Sections = maps.Clone(p.Folders), maps.Clone(p.Policy.Sections)
	}
	return c
}

// View is one revision. Nothing in it may be changed.
type View struct {
	Config
	Revision int64

	host      string
	document  []byte
	station   func() *policy.Rules
	projects  map[string]func() *policy.Rules
	keys      func() projectKeys
	protected func() policy.Protection
}

// newView derives nothing until it is needed: a hook process uses little of it.
func (s *Settings) newView(revision int64, config Config, document []byte) *View {
	compiled := func(p policy.Policy) func() *policy.Rules {
		return sync.OnceValue(func() *policy.Rules { return policy.Compile(p) })
	}
	v := &View{Config: config, Revision: revision, host: s.store.Host, document: document}
	v.station = compiled(config.Policy)
	v.projects = make(map[string]func() *policy.Rules, len(config.Projects))
	for _, project := range config.Projects {
		v.projects[project.ID] = compiled(project.Policy)
	}
	v.keys = sync.OnceValue(func() projectKeys { return deriveKeys(s.vault, config.Projects) })
	v.protected = sync.OnceValue(func() policy.Protection { return s.protect(&v.Config) })
	return v
}

// Stack returns the rules that hold in the project with that id, or at the
// station alone if there is no such project.
func (v *View) Stack(project string) policy.Stack {
	stack := policy.Stack{Station: v.station(), Protected: v.protected()}
	if rules := v.projects[project]; rules != nil {
		stack.Project = rules()
	}
	return stack
}

package settings

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"interlock/internal/policy"
)

// Config is everything that a revision holds.
type Config struct {
	Access   Access        `json:"access"`
	Projects []Project     `json:"projects,omitempty"`
	Policy   policy.Policy `json:"policy"` // the station's
	// Dismissed are the folders of removed projects. The list is shared between revisions: replace it.
	Dismissed []HostFolder `json:"dismissed,omitempty"`
	Broker    Broker       `json:"broker,omitzero"`
	Retention Retention    `json:"retention,omitzero"`
	Budgets   []Budget     `json:"budgets,omitempty"`
}

func newStation() Config { return Config{Access: newAccess()} }

func (c Config) clone() Config {
	c.Access.Areas = slices.Clone(c.Access.Areas)
	c.Policy.Sections = maps.Clone(c.Policy.Sections)
	c.Budgets = slices.Clone(c.Budgets)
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
	Adopted  bool // it is a station's, which this computer has joined

	host      string
	document  []byte
	station   func() *policy.Rules
	projects  map[string]func() policy.Stack
	keys      func() projectKeys
	protected func() policy.Protection
}

// newView derives nothing until it is needed: a hook process uses little of it.
func (s *Settings) newView(revision int64, config Config, document []byte) *View {
	v := &View{Config: config, Revision: revision, host: s.store.Host, document: document}
	v.station = sync.OnceValue(func() *policy.Rules { return policy.Compile(config.Policy) })
	v.projects = make(map[string]func() policy.Stack, len(config.Projects))
	for i := range v.Projects {
		v.projects[v.Projects[i].ID] = sync.OnceValue(func() policy.Stack { return v.stackOf(&v.Projects[i]) })
	}
	v.keys = sync.OnceValue(func() projectKeys { return deriveKeys(s.vault, config.Projects) })
	v.protected = sync.OnceValue(func() policy.Protection { return s.protect(&v.Config) })
	return v
}

// Stack returns the rules that hold in the project with that id, or at the
// station alone if there is no such project.
func (v *View) Stack(project string) policy.Stack {
	if stack := v.projects[project]; stack != nil {
		return stack()
	}
	return policy.Stack{Station: v.station(), Protected: v.protected()}
}

func (v *View) stackOf(project *Project) policy.Stack {
	stack := v.Stack("")
	stack.Project = policy.Compile(project.Policy)
	for i := range v.Projects {
		outer := &v.Projects[i]
		if folder := v.Folder(outer); len(outer.Policy.Sections) > 0 && folder != v.Folder(project) && holds(folder, v.Folder(project)) {
			stack.Around = append(stack.Around, policy.Outer{Name: outer.Name, Folder: filepath.ToSlash(folder), Rules: v.Stack(outer.ID).Project})
		}
	}
	return stack
}

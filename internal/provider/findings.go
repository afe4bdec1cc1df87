package provider

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/identity"
	"interlock/internal/policy"
)

// Findings is what the providers have on one computer, in a stable order.
type Findings struct {
	Servers  []Server
	Skills   []Skill
	Denies   []Deny
	Folders  []Folder  // the existing project folders that the providers know
	Installs []Install // one for each provider
	Problems []Problem

	looked []string
}

// Paths lists the files and folders that the findings rest on, whether or not they
// exist: settings first, then the folders of skills. A name that starts with "*"
// stands for every name that ends like it.
func (f *Findings) Paths() []string {
	paths, seen := slices.Clone(f.looked), map[string]bool{}
	add := func(path string) {
		if !seen[path] {
			paths, seen[path] = append(paths, path), true
		}
	}
	for _, skill := range f.Skills {
		add(skill.Source)
	}
	for _, skill := range f.Skills {
		for _, file := range skill.Bundle.Files {
			for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
				add(filepath.Join(skill.Source, dir))
			}
		}
		for _, link := range skill.Bundle.Links {
			add(link)
		}
	}
	return paths
}

// Scope says whose settings hold an entry.
type Scope string

// The scopes.
const (
	ScopeUser    Scope = "user"
	ScopeProject Scope = "project" // in the project's folder
	ScopeLocal   Scope = "local"   // in the user's settings, for one project
	ScopePlugin  Scope = "plugin"
	ScopeManaged Scope = "managed" // an administrator's, for the whole computer
)

// Entry is the place of a server or a skill under one provider. It holds no secret.
type Entry struct {
	Kind        capability.Kind     `json:"kind"`
	Name        string              `json:"name"`
	Provider    capability.Provider `json:"provider"`
	Scope       Scope               `json:"scope"`
	Project     string              `json:"project,omitempty"` // the folder that it applies in; empty for all
	Plugin      string              `json:"plugin,omitempty"`  // name@marketplace, or an extension's name
	Source      string              `json:"source"`            // a server's file; a skill's folder, or its only file
	Line        int                 `json:"line,omitzero"`
	Digest      capability.Digest   `json:"-"` // empty for a skill that cannot be hashed; a warning says why
	Description string              `json:"description"`
	Version     string              `json:"version,omitempty"`

	Off        string      `json:"off,omitempty"`         // why the provider does not load it
	Waiting    string      `json:"waiting,omitempty"`     // what the provider wants from a person before loading it
	ShadowedBy string      `json:"shadowed_by,omitempty"` // the source of the entry that takes its name
	Except     []Exception `json:"except,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`

	rank int // among entries of one name, the highest is used
}

// Exception is a project in which an entry for all projects is not used.
type Exception struct {
	Project  string `json:"project"`
	Reason   string `json:"reason"`
	Shadowed bool   `json:"shadowed,omitzero"` // another takes its name there; otherwise it is off
}

// Unused says why the provider does not use the entry, or is empty if it does.
func (e *Entry) Unused() string {
	if e.Off == "" && e.ShadowedBy != "" {
		return "Its name is taken by the one in " + e.ShadowedBy + "."
	}
	return e.Off
}

// NativeName returns the name that the provider itself uses for the entry.
func (e *Entry) NativeName() string {
	if e.Plugin == "" || e.Kind == capability.MCP && e.Provider != capability.Claude || e.Provider == capability.Gemini {
		return e.Name
	}
	plugin, _, _ := strings.Cut(e.Plugin, "@")
	if e.Kind == capability.MCP {
		return "plugin:" + plugin + ":" + e.Name
	}
	return plugin + ":" + e.Name
}

// Server is one MCP server in one provider's settings.
type Server struct {
	Entry
	Config   capability.Server // as written: it may hold secrets
	Programs []capability.File // the local programs that its digest covers
	Key      []string          // its path inside Source
	Tools    ToolFilter
	Vars     map[string]string // the provider's own placeholders, such as a plugin's folder
	// Own marks an entry shaped as Interlock writes its endpoint's. Only the station
	// can tell whether the port is its own.
	Own bool

	malformed bool // only its Entry could be read
	doubted   bool // the provider may ignore its file
}

// Site returns what gives the server's relative paths and placeholders their meaning.
func (s *Server) Site(m Machine) identity.Site {
	return identity.Site{Dir: s.Project, Home: m.Home, Lookup: func(name string) (string, bool) {
		value := cmp.Or(s.Vars[name], m.Getenv(name))
		return value, value != ""
	}}
}

// ToolFilter is what a provider's settings take away from a server's tools.
type ToolFilter struct {
	Only   []string `json:"only,omitzero"`    // unless nil, no other tool is offered
	Denied []string `json:"denied,omitempty"` // as the provider spells them; "*" stands for any text
}

// Skill is one skill in one provider's folders.
type Skill struct {
	Entry
	Bundle   capability.Bundle
	Metadata []Field // the rest of its front matter
}

// Field is one key of a skill's front matter, with its value as text.
type Field struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Deny is a deny in a provider's own settings.
type Deny struct {
	policy.NativeDeny
	Provider capability.Provider `json:"provider"`
	Project  string              `json:"project,omitempty"` // empty for all
}

// Folder is a project folder, with the providers that have worked in it.
type Folder struct {
	Path      string                `json:"path"`
	Providers []capability.Provider `json:"providers"`
}

// Problem is a file or an entry that could not be read, or that its provider
// would not read. Its message holds no secret.
type Problem struct {
	Source  string `json:"source"`
	Message string `json:"message"` // starts with "line N: " where there is one
}

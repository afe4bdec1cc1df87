// Package governance edits the policies of the station and its projects: a
// person's drafts with their trials, reviews and revisions, and what agents may
// add or propose.
package governance

import (
	"cmp"
	"path/filepath"
	"sync"
	"time"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

// Config is what the service stands on.
type Config struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Settings *settings.Settings
	Catalog  *catalog.Catalog
	// Operations, if set, lists the broker's, which rules name as they do servers.
	Operations func() []catalog.Ref
	Home       string // the home folder of the agents' user
}

// Service is safe for concurrent use. Its operations name a policy by a project's
// id or name, or by "" for the station's.
type Service struct {
	config Config

	drafting sync.Mutex // held from reading a draft to writing it

	proposing sync.Mutex             // the same for proposals; it also guards requests
	requests  map[string][]time.Time // agents' latest changes, by project
}

// New returns the service. It reads nothing until it is used.
func New(config Config) *Service {
	return &Service{config: config, requests: map[string][]time.Time{}}
}

// Level is the station or one project.
type Level struct {
	ID     string // empty for the station
	Name   string
	Folder string // a project's, on this host
}

// IsStation reports whether the level is the station.
func (l Level) IsStation() bool { return l.ID == "" }

var stationLevel = Level{Name: "Station"}

func projectLevel(view *settings.View, p *settings.Project) Level {
	return Level{p.ID, p.Name, view.Folder(p)}
}

func levelOf(view *settings.View, project string) (Level, policy.Policy, error) {
	if project == "" {
		return stationLevel, view.Policy, nil
	}
	found, err := view.Project(project)
	if err != nil {
		return Level{}, policy.Policy{}, err
	}
	return projectLevel(view, found), found.Policy, nil
}

// stack returns the rules that would hold at the level if its policy were p.
func (l Level) stack(view *settings.View, p policy.Policy) policy.Stack {
	stack := view.Stack(l.ID)
	if l.IsStation() {
		stack.Station = policy.Compile(p)
	} else {
		stack.Project = policy.Compile(p)
	}
	return stack
}

// workingFolder is where a level's trials happen. The station has no
// folder, so there it is that of a project which need not exist.
func (s *Service) workingFolder(level Level) string {
	return cmp.Or(level.Folder, filepath.Join(s.config.Home, "project"))
}

func (s *Service) env(level Level) policy.Env {
	folder := s.workingFolder(level)
	return s.Env(folder, folder)
}

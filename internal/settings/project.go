package settings

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/vault"
)

const maxProjectName = 64

// Project is a body of work with its own policy, and a folder on each host that has it.
type Project struct {
	ID      string            `json:"id"`
	Name    string            `json:"name"`
	Folders map[string]string `json:"folders"` // by host id, with symbolic links resolved
	Policy  policy.Policy     `json:"policy"`
	// The lists are shared between revisions: replace them.
	Former []string `json:"former,omitempty"` // its earlier names
	Wants  []Want   `json:"wants,omitempty"`
}

// Project returns the project with that id or, failing that, that present or earlier name.
func (c *Config) Project(idOrName string) (*Project, error) {
	i := slices.IndexFunc(c.Projects, func(p Project) bool { return p.ID == idOrName })
	if i < 0 {
		i = slices.IndexFunc(c.Projects, func(p Project) bool {
			same := func(name string) bool { return strings.EqualFold(name, idOrName) }
			return same(p.Name) || slices.ContainsFunc(p.Former, same)
		})
	}
	if i < 0 {
		return nil, fault.New(fault.NotFound, "There is no project %q. `interlock project list` shows those that there are.", idOrName)
	}
	return &c.Projects[i], nil
}

// ProjectID returns the id of the [Config.Project], or "" if none is named.
func (c *Config) ProjectID(idOrName string) (string, error) {
	if idOrName == "" {
		return "", nil
	}
	project, err := c.Project(idOrName)
	if err != nil {
		return "", err
	}
	return project.ID, nil
}

// ProjectName returns the name of the [Config.Project], or "" if there is none.
func (c *Config) ProjectName(id string) string {
	if project, err := c.Project(id); err == nil {
		return project.Name
	}
	return ""
}

// Folder returns the project's folder on this host, or "" if it has none.
func (v *View) Folder(p *Project) string { return p.Folders[v.host] }

// ProjectAt returns the innermost project whose folder on this host holds dir, or nil.
func (v *View) ProjectAt(dir string) *Project {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	var inner *Project
	for i := range v.Projects {
		project := &v.Projects[i]
		if folder := v.Folder(project); (inner == nil || len(folder) > len(v.Folder(inner))) && holds(folder, dir) {
			inner = project
		}
	}
	return inner
}

// holds reports whether dir is the folder or lies inside it. An empty folder holds nothing.
func holds(folder, dir string) bool {
	inside, err := filepath.Rel(folder, dir)
	return folder != "" && err == nil && filepath.IsLocal(inside)
}

// projectKeys are derived from the vault's key, so that they are stored nowhere.
type projectKeys struct {
	byID   map[string]string
	byHash map[[sha256.Size]byte]*Project // hashed, so that a look-up's time tells nothing
}

func deriveKeys(v *vault.Vault, projects []Project) projectKeys {
	keys := projectKeys{map[string]string{}, map[[sha256.Size]byte]*Project{}}
	for i, project := range projects {
		key := "ilp_" + v.Fingerprint([]byte("project key"), []byte(project.ID))
		keys.byID[project.ID], keys.byHash[sha256.Sum256([]byte(key))] = key, &projects[i]
	}
	return keys
}

// ProjectByKey returns the project that an endpoint URL's key selects, or nil.
func (v *View) ProjectByKey(key string) *Project { return v.keys().byHash[sha256.Sum256([]byte(key))] }

// ProjectURL returns the endpoint's address for the project with that id. It holds a secret.
func (v *View) ProjectURL(id string) string { return v.Access.URL() + "?project=" + v.keys().byID[id] }

// AddProject makes a project of a folder on this host. An empty name is taken from the folder.
func (s *Settings) AddProject(ctx context.Context, actor account.Actor, name, folder string) (*Project, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return nil, err
	}
	folder, err := ProjectFolder(folder)
	if err != nil {
		return nil, err
	}
	return s.AddProjectAt(ctx, actor, name, HostFolder{s.store.Host, folder})
}

// AddProjectAt is AddProject for a path that [ProjectFolder] returned on that host. The caller has checked the actor's permission.
func (s *Settings) AddProjectAt(ctx context.Context, actor account.Actor, name string, at HostFolder) (*Project, error) {
	view, err := s.Commit(ctx, actor, Change{Area: journal.AreaStation, Name: "Projects", Edit: func(c *Config) (string, error) {
		if err := c.claimFolder(at, nil); err != nil {
			return "", err
		}
		name, err := c.freeName(name, nil)
		if err != nil {
			return "", err
		}
		return "Added " + c.addProject(at.Host, name, at.Path), nil
	}})
	if err != nil {
		return nil, err
	}
	return &view.Projects[len(view.Projects)-1], nil
}

// AdoptFolders makes a project of each existing folder that is not one yet, and was not removed as one.
func (s *Settings) AdoptFolders(ctx context.Context, folders []string) (*View, error) {
	if view := s.View(); view.Adopted {
		return view, nil
	}
	return s.Commit(ctx, account.System, Change{Area: journal.AreaStation, Name: "Projects", Edit: func(c *Config) (string, error) {
		var added []string
		for _, folder := range folders {
			if folder, err := ProjectFolder(folder); err == nil && c.adoptable(HostFolder{s.store.Host, folder}) {
				added = append(added, c.addProject(s.store.Host, "", folder))
			}
		}
		return "Found " + strings.Join(added, ", "), nil
	}})
}

func (c *Config) adoptable(at HostFolder) bool {
	return c.projectIn(at.Host, at.Path) == nil && !slices.Contains(c.Dismissed, at)
}

// ProjectFolder checks that a folder on this computer can be a project's, and resolves its symbolic links.
func ProjectFolder(folder string) (string, error) {
	if folder = strings.TrimSpace(folder); !filepath.IsAbs(folder) {
		return "", fault.Field("folder", "Give the folder's full path.")
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fault.Field("folder", "There is no folder %s on this computer.", folder)
	}
	if resolved == filepath.Dir(resolved) {
		return "", fault.Field("folder", "A whole disk cannot be a project. Choose a folder on it.")
	}
	return resolved, nil
}

func (c *Config) projectIn(host, folder string) *Project {
	if i := slices.IndexFunc(c.Projects, func(p Project) bool { return p.Folders[host] == folder }); i >= 0 {
		return &c.Projects[i]
	}
	return nil
}

// addProject numbers a name that is taken, and returns the name that it gave.
func (c *Config) addProject(host, name, folder string) string {
	if name == "" {
		name = FolderName(folder)
	}
	free := name
	for n := 2; ; n++ {
		if _, err := c.Project(free); err != nil {
			break
		}
		free = fmt.Sprintf("%s %d", name, n)
	}
	c.Projects = append(c.Projects, Project{ID: strings.ToLower(rand.Text()[:12]), Name: free, Folders: map[string]string{host: folder}})
	return free
}

// FolderName returns the last part of a path, on whichever system its host runs.
func FolderName(path string) string {
	return strings.ToValidUTF8(path[strings.LastIndexAny(path, `/\`)+1:], "?")
}

package settings

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

const (
	maxWants    = 200
	maxWantName = 256
)

// Want is a server or a skill that a project's people would like its hosts to have. It installs and permits nothing.
type Want struct {
	Kind capability.Kind `json:"kind"`
	Name string          `json:"name"`
}

// HostFolder is a folder on one host.
type HostFolder struct {
	Host string `json:"host"`
	Path string `json:"path"`
}

// editProject commits a change to the project with that id or name.
func (s *Settings) editProject(ctx context.Context, actor account.Actor, need account.Permission, project string,
	edit func(*Config, *Project) (summary string, err error)) error {
	if err := actor.Need(need); err != nil {
		return err
	}
	found, err := s.View().Project(project)
	if err != nil {
		return err
	}
	_, err = s.Commit(ctx, actor, Change{Area: journal.AreaStation, Name: "Projects", Project: found.ID, Edit: func(c *Config) (string, error) {
		p, err := c.Project(found.ID)
		if err != nil {
			return "", err
		}
		return edit(c, p)
	}})
	return err
}

// RenameProject gives a project another name. The old one goes on selecting it, since providers' files can hold it.
func (s *Settings) RenameProject(ctx context.Context, actor account.Actor, project, name string) error {
	return s.editProject(ctx, actor, account.ManageAgent, project, func(c *Config, p *Project) (string, error) {
		name, err := c.freeName(name, p)
		if err != nil {
			return "", err
		}
		if name == "" {
			return "", fault.Field("name", "Give the project a name.")
		}
		was := p.Name
		p.Name, p.Former = name, slices.DeleteFunc(slices.Concat(p.Former, []string{was}), func(old string) bool { return strings.EqualFold(old, name) })
		return "Renamed " + was + " to " + name, nil
	})
}

// freeName tidies a name, and refuses one that selects any project but own.
func (c *Config) freeName(name string, own *Project) (string, error) {
	if name = strings.Join(strings.Fields(strings.ToValidUTF8(name, "?")), " "); utf8.RuneCountInString(name) > maxProjectName {
		return "", fault.Field("name", "A project's name can have %d characters at most.", maxProjectName)
	}
	switch other, _ := c.Project(name); {
	case other == nil || other == own:
		return name, nil
	case strings.EqualFold(other.Name, name):
		return "", fault.Field("name", "There is a project named %s already.", name)
	default:
		return "", fault.Field("name", "%s still selects the project %s, in commands and in providers' files. Choose another name.", name, other.Name)
	}
}

// RemoveProject forgets a project and its policy, which is why it takes an admin. Its folders are not adopted again by
// themselves, and its id is never given again, so whatever was limited to it stays closed.
func (s *Settings) RemoveProject(ctx context.Context, actor account.Actor, project string) error {
	return s.editProject(ctx, actor, account.Administer, project, func(c *Config, p *Project) (string, error) {
		id, name := p.ID, p.Name
		for host, folder := range p.Folders {
			c.Dismissed = append(slices.Clip(c.Dismissed), HostFolder{host, folder})
		}
		c.Projects = slices.DeleteFunc(c.Projects, func(each Project) bool { return each.ID == id })
		return "Removed " + name, nil
	})
}

// SetProjectFolder says where a project is on a host, or with an empty path that it is not there. The path is one
// that [ProjectFolder] returned on that host. It takes an admin, since it moves where a policy holds.
func (s *Settings) SetProjectFolder(ctx context.Context, actor account.Actor, project string, at HostFolder, hostName string) error {
	return s.editProject(ctx, actor, account.Administer, project, func(c *Config, p *Project) (string, error) {
		if at.Path == "" {
			delete(p.Folders, at.Host)
			return p.Name + " has no folder on " + hostName, nil
		}
		if err := c.claimFolder(at, p); err != nil {
			return "", err
		}
		if p.Folders == nil {
			p.Folders = map[string]string{}
		}
		p.Folders[at.Host] = at.Path
		return p.Name + " is at " + at.Path + " on " + hostName, nil
	})
}

// claimFolder refuses the folder of any project but own. One that was dismissed no longer is.
func (c *Config) claimFolder(at HostFolder, own *Project) error {
	if same := c.projectIn(at.Host, at.Path); same != nil && same != own {
		return fault.Field("folder", "That folder is the project %s already.", same.Name)
	}
	c.Dismissed = slices.DeleteFunc(slices.Clone(c.Dismissed), func(each HostFolder) bool { return each == at })
	return nil
}

// SetWant puts a capability on a project's list, or takes it off.
func (s *Settings) SetWant(ctx context.Context, actor account.Actor, project string, want Want, wanted bool) error {
	want.Name = strings.TrimSpace(want.Name)
	return s.editProject(ctx, actor, account.ManageAgent, project, func(_ *Config, p *Project) (string, error) {
		what := "the " + string(want.Kind) + " " + want.Name
		switch {
		case want.Kind != capability.MCP && want.Kind != capability.Skill:
			return "", fault.Field("kind", "A project can want an MCP server (mcp) or a skill (skill).")
		case want.Name == "" || len(want.Name) > maxWantName || !utf8.ValidString(want.Name):
			return "", fault.Field("name", "Give its name, in at most %d bytes of text.", maxWantName)
		case !wanted:
			p.Wants = slices.DeleteFunc(slices.Clone(p.Wants), func(each Want) bool { return each == want })
			return p.Name + " no longer wants " + what, nil
		case slices.Contains(p.Wants, want):
			return "", nil
		case len(p.Wants) >= maxWants:
			return "", fault.New(fault.Limit, "A project can want %d capabilities at most.", maxWants)
		}
		p.Wants = append(slices.Clip(p.Wants), want)
		return p.Name + " wants " + what, nil
	})
}

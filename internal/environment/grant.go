package environment

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/provider"
)

// EveryHost is the Host of a grant to Tasks wherever they run.
const EveryHost = "*"

// Server is one exact server behind the endpoint of one host.
type Server struct {
	Name    string            `json:"server,omitzero"`
	Digest  capability.Digest `json:"digest,omitzero"`
	Project string            `json:"project,omitzero"` // the id of the project that it is limited to
	Host    string            `json:"host,omitzero"`    // a joined host's id; empty for this computer
}

// Grant names who receives a value: a server or, with Tasks set, the executions of Tasks.
// For Tasks, an empty Project or Provider stands for any.
type Grant struct {
	Server
	Tasks    bool                `json:"tasks,omitzero"`
	Provider capability.Provider `json:"provider,omitzero"`
}

// Key tells one of an entry's grants from the others.
func (g Grant) Key() string {
	return strings.Join([]string{g.Name, string(g.Digest), g.Project, g.Host, string(g.Provider)}, "/")
}

// Grant gives an entry to more recipients. A server may be named without its digest:
// the grant is then for the one that it has now, and replaces any for an earlier one.
func (s *Service) Grant(ctx context.Context, actor account.Actor, ref Ref, grants ...Grant) error {
	if len(grants) == 0 {
		return fault.Field("to", "Name who is to receive it.")
	}
	return s.edit(ctx, actor, ref, func(d *draft, e entry) error { return d.grant(e, grants) })
}

// Revoke takes an entry from the recipients that fit one of the grants, in which what is left out fits anything.
func (s *Service) Revoke(ctx context.Context, actor account.Actor, ref Ref, grants ...Grant) error {
	return s.revoke(ctx, actor, ref, func(had Grant) bool {
		return slices.ContainsFunc(grants, func(g Grant) bool {
			project, _ := s.projectID(g.Project)
			host, err := s.hostID(g.Host)
			onHost := g.Host == "" || g.Host == had.Host || err == nil && host == had.Host
			return g.Tasks == had.Tasks && g.Name == had.Name && fits(g.Digest, had.Digest) &&
				fits(cmp.Or(project, g.Project), had.Project) && onHost && fits(g.Provider, had.Provider)
		})
	})
}

// RevokeKey takes an entry from the recipient whose grant has that Key.
func (s *Service) RevokeKey(ctx context.Context, actor account.Actor, ref Ref, key string) error {
	return s.revoke(ctx, actor, ref, func(had Grant) bool { return had.Key() == key })
}

func fits[T ~string](wanted, had T) bool { return wanted == "" || wanted == had }

func (s *Service) revoke(ctx context.Context, actor account.Actor, ref Ref, selected func(Grant) bool) error {
	return s.edit(ctx, actor, ref, func(d *draft, e entry) error {
		if !d.takeBack(e, selected) {
			return fault.New(fault.NotFound, "%s has no such grant. `interlock secret list` shows those that it has.", e.Name)
		}
		return nil
	})
}

// takeBack removes an entry's selected grants, and reports whether it had any.
func (d *draft) takeBack(e entry, selected func(Grant) bool) bool {
	taken := slices.DeleteFunc(slices.Clone(e.Grants), func(g Grant) bool { return !selected(g) })
	if len(taken) > 0 {
		e.Grants = slices.DeleteFunc(slices.Clone(e.Grants), selected)
		d.put(&e)
		d.tell(e.Ref, "Took "+e.Name+" from "+d.describeAll(taken), taken...)
	}
	return len(taken) > 0
}

func (d *draft) grant(e entry, grants []Grant) error {
	if e.Kind == UseOnly && len(grants) > 0 {
		return fault.Field("to", "%s is use-only, so no process can receive it. Bind it to an operation of the broker instead.", e.Name)
	}
	var added []Grant
	for _, g := range grants {
		g, err := d.complete(e.Ref, g)
		if err != nil {
			return err
		}
		if !slices.Contains(e.Grants, g) {
			e.Grants, added = append(slices.DeleteFunc(slices.Clone(e.Grants), g.replaces), g), append(added, g)
		}
		if len(e.Grants) > maxGrants {
			return fault.New(fault.Limit, "%s can have %d recipients at most.", e.Name, maxGrants)
		}
	}
	if len(added) > 0 {
		d.put(&e)
		d.tell(e.Ref, "Gave "+e.Name+" to "+d.describeAll(added), added...)
	}
	return nil
}

func (g Grant) replaces(other Grant) bool {
	return !g.Tasks && g.Name == other.Name && g.Host == other.Host
}

// complete checks a grant, and spells out what was left to be understood.
func (s *Service) complete(of Ref, g Grant) (_ Grant, err error) {
	if g.Host, err = s.hostID(g.Host); err != nil {
		return g, err
	}
	if g.Tasks == (g.Name != "") {
		return g, fault.Field("to", "A grant is either to one server or to Tasks.")
	}
	if g.Tasks {
		if g.Project, err = s.projectID(cmp.Or(g.Project, of.Project)); err != nil {
			return g, err
		}
		if g.Provider != "" && !slices.Contains(provider.Runnable(), g.Provider) {
			return g, fault.Field("provider", "Tasks run with claude, codex or gemini.")
		}
		g.Digest = ""
	} else {
		now, ok := s.server(g.Server)
		switch {
		case !ok:
			return g, fault.Field("to", "No server behind the endpoint is named %q. Interlock gives values only to the servers that it starts.", g.Name)
		case !fits(g.Digest, now.Digest):
			return g, fault.New(fault.Conflict, "%s has changed since it was shown. Nothing was given: look at it again.", g.Name)
		}
		g = Grant{Server: now}
	}
	if !fits(of.Project, g.Project) {
		return g, fault.Field("to", "%s belongs to %s, so only that project's Tasks, and servers that are limited to it, can receive it.", of.Name, s.projectName(of.Project))
	}
	return g, nil
}

// server returns the one that has that name on that host now.
func (s *Service) server(named Server) (Server, bool) {
	for _, server := range s.config.Servers() {
		if server.Name == named.Name && server.Host == named.Host {
			return server, true
		}
	}
	return Server{}, false
}

// hostID spells a host as grants do.
func (s *Service) hostID(idOrName string) (string, error) {
	if idOrName == "" || idOrName == EveryHost {
		return idOrName, nil
	}
	id, _, err := s.config.Host(idOrName)
	if err != nil {
		return "", fault.Field("host", "%s", err)
	}
	if id == s.config.Store.Host {
		return "", nil
	}
	return id, nil
}

func (s *Service) describe(g Grant) string {
	who := strings.TrimSpace(g.Provider.Title() + " Tasks")
	switch {
	case !g.Tasks:
		who = g.Name
	case g.Project == "":
		who += " of every project"
	default:
		who += " of " + s.projectName(g.Project)
	}
	switch g.Host {
	case "":
		return who
	case EveryHost:
		return who + " on every host"
	}
	_, name, _ := s.config.Host(g.Host) // a revoked one still has its name
	return who + " on " + cmp.Or(name, g.Host)
}

func (s *Service) describeAll(grants []Grant) string {
	parts := make([]string, len(grants))
	for i, g := range grants {
		parts[i] = s.describe(g)
	}
	return strings.Join(parts, ", ")
}

func (s *Service) projectID(idOrName string) (string, error) {
	id, err := s.config.Settings.View().ProjectID(idOrName)
	if err != nil {
		return "", fault.Field("project", "%s", err)
	}
	return id, nil
}

func (s *Service) projectName(id string) string {
	return cmp.Or(s.config.Settings.View().ProjectName(id), "a removed project")
}

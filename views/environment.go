package views

import (
	"cmp"
	"slices"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/vault"
)

// EnvironmentPage is what the Environment page, and that of one entry, shows.
type EnvironmentPage struct {
	Entries  []environment.Entry
	Servers  []environment.Server
	Requests []environment.Request
	Inline   []catalog.Ref // servers with a secret in their configuration
	Key      vault.KeyStatus
	Names    Names
}

// byScope returns the entries of the station, and those of each project.
func (p EnvironmentPage) byScope() (scopes [][]environment.Entry) {
	for i, e := range p.Entries {
		if i == 0 || e.Project != p.Entries[i-1].Project {
			scopes = append(scopes, nil)
		}
		scopes[len(scopes)-1] = append(scopes[len(scopes)-1], e)
	}
	slices.SortStableFunc(scopes, func(a, b []environment.Entry) int { return cmp.Compare(a[0].ProjectName, b[0].ProjectName) })
	return scopes
}

// present returns the entry that a request would change, or else the station's of that name.
func (p EnvironmentPage) present(r environment.Request) (environment.Entry, bool) {
	for _, e := range slices.Backward(p.Entries) {
		if e.Name == r.Name && (e.Project == r.Project || e.Project == "" && r.Kind != environment.Variable) {
			return e, true
		}
	}
	return environment.Entry{}, false
}

func (p EnvironmentPage) scopeOptions() []Option {
	return append([]Option{{Label: "The station"}}, p.Names.Projects...)
}

// recipientOptions lists who can receive an entry of that project, or with "" any entry.
func (p EnvironmentPage) recipientOptions(project, none string) []Option {
	list := []Option{{Label: none}}
	for _, server := range p.Servers {
		if project == "" || server.Project == project {
			label := "The server " + server.Name
			if server.Host != "" {
				label += " on " + p.Names.host(server.Host)
			}
			list = append(list, Option{Value: serverChoice(server), Label: label})
		}
	}
	if project == "" {
		list = append(list, Option{Value: "tasks=1", Label: "Tasks of every project"})
	}
	for _, each := range p.Names.Projects {
		if project == "" || each.Value == project {
			list = append(list, Option{Value: "tasks=1&project=" + each.Value, Label: "Tasks of " + each.Label})
		}
	}
	return list
}

func serverChoice(server environment.Server) string {
	return queryOf("server", server.Name, "digest", string(server.Digest), "host", server.Host)
}

func taskProviderOptions() []Option {
	return append([]Option{{Label: "Any provider"}}, runnableProviders()...)
}

func (p EnvironmentPage) hostOptions() []Option {
	return append(slices.Clone(p.Names.Hosts), Option{Value: environment.EveryHost, Label: "Every host"})
}

func entryPath(e environment.Entry, part string, more ...string) string {
	if e.FromStation {
		more = append(more, "from", "station")
	}
	return Link("/environment/entry"+part, append([]string{"project", e.Project, "name", e.Name}, more...)...)
}

func entryGlyph(kind environment.Kind) Glyph {
	switch kind {
	case environment.Variable:
		return IconBraces
	case environment.UseOnly:
		return IconLock
	default:
		return IconKey
	}
}

func kindMeaning(kind environment.Kind) string {
	switch kind {
	case environment.Variable:
		return "Admins can read it, and so can every process that receives it."
	case environment.UseOnly:
		return "Nobody can read it back and no process receives it. Only the broker sends it, to the addresses that an admin binds it to."
	default:
		return "Nobody can read it back here. A process that receives it can read it, and so can an agent with a shell there."
	}
}

// concerns are the Environment's part of the home page.
func (p EnvironmentPage) concerns() (all []concern) {
	key, requests := p.Key, len(p.Requests)
	if key.Problem != "" {
		all = append(all, concern{Bad, IconKey, "The secrets cannot be used", key.Problem, Step{"Open Environment", "/environment"}, account.Administer})
	}
	if requests > 0 {
		all = append(all, concern{Neutral, IconBraces, Plural(requests, "value") + " asked for by agents",
			"Nothing is stored or given until an admin accepts.", Step{"Decide", "/environment"}, account.Administer})
	}
	return all
}

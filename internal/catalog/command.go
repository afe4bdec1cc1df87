package catalog

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// usage is the journal's totals.
type usage struct {
	*journal.Census
	host string // the only one that counts, if one is picked
}

func (c *Catalog) usage(ctx context.Context) (usage, error) {
	census, err := c.journal.Census(ctx)
	return usage{Census: census}, err
}

func (u usage) of(ref Ref) []journal.Total {
	return slices.DeleteFunc(u.Of(journal.Identity(ref)), func(t journal.Total) bool { return u.host != "" && t.Host != u.host })
}

func (u usage) sum(ref Ref) (calls int64, last time.Time) {
	for _, total := range u.of(ref) {
		if calls += total.Calls; total.LastUsed.After(last) {
			last = total.LastUsed
		}
	}
	return calls, last
}

// command is a shell command that a rule names or that was seen at the gate.
type command struct {
	name     string
	category policy.Category // of its first rule
	projects []string        // the ids of those with a rule for it; empty for the station
	totals   []journal.Total
}

func (c *command) state() State {
	if c.category != "" {
		return StateRuled
	}
	return StateObserved
}

// onlyBuiltIn reports whether nothing but a new station's rule speaks of the command.
func (c *command) onlyBuiltIn() bool { return len(c.projects) == 0 && len(c.totals) == 0 }

func (c *command) within(f Filter) bool {
	return (f.Project == "" || slices.Contains(c.projects, f.Project)) &&
		(f.Host == "" && f.Provider == "" || slices.ContainsFunc(c.totals, func(t journal.Total) bool {
			return (f.Host == "" || f.Host == t.Host) && (f.Provider == "" || f.Provider == t.Provider)
		}))
}

// commands returns the shell commands by name.
func (x *index) commands(used usage) []*command {
	byName := map[string]*command{}
	named := func(name string) *command {
		if byName[name] == nil {
			byName[name] = &command{name: name}
		}
		return byName[name]
	}
	addRules := func(project string, p policy.Policy) {
		for _, category := range []policy.Category{policy.Deploy, policy.Network, policy.Scripts, policy.Shell} {
			for _, rule := range p.Sections[category].Rules {
				if strings.TrimSpace(rule.Name) != "" {
					c := named(rule.Name)
					c.category, c.projects = cmp.Or(c.category, category), append(c.projects, project)
				}
			}
		}
	}
	addRules("", x.view.Policy)
	for _, project := range x.view.Projects {
		addRules(project.ID, project.Policy)
	}
	for _, category := range []policy.Category{policy.Deploy, policy.Shell} {
		if x.view.Policy.Sections[category].Default == policy.Inherit {
			for _, rule := range policy.Defaults().Sections[category].Rules {
				c := named(rule.Name)
				c.category = cmp.Or(c.category, category)
			}
		}
	}
	for _, name := range used.Commands() {
		named(name).totals = used.of(Ref{Kind: capability.Shell, Name: name})
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *command) int { return cmp.Compare(a.name, b.name) })
}

// action is the command with no arguments beyond its name, in a project like the one where Governance tries rules.
func (c *command) action(home string) policy.Action {
	home = filepath.ToSlash(home)
	env, name := policy.Env{Home: home, Dir: home + "/project", Project: home + "/project"}, c.name
	if c.category == "" {
		return policy.Action{Category: policy.Shell, Line: name, Env: env}
	}
	if c.category == policy.Scripts && !strings.Contains(strings.Fields(name)[0], "/") {
		name = "./" + name
	}
	action, _ := policy.Example(c.category, policy.Rule{Name: name}, env) // the nearest that there is
	return action
}

func (c *Catalog) commandRow(x *index, named *command, used usage) Row {
	verdict := x.view.Stack("").Decide(named.action(c.machine.Home))
	row := Row{
		Ref: Ref{Kind: capability.Shell, Name: named.name}, State: named.state(), Decision: verdict.Decision,
		Category: cmp.Or(verdict.Deciding().Category, named.category, policy.Shell),
	}
	row.Calls, row.LastUsed = used.sum(row.Ref)
	return row
}

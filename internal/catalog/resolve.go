package catalog

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// Resolver tells a hook what a provider's names mean in one folder, from the
// disk as it is now. It loads nothing of the stored catalog but one approval.
type Resolver struct {
	catalog  *Catalog
	provider capability.Provider
	dir      string
	lookup   provider.Lookup
}

// In returns the resolver for a provider that works in dir.
func (c *Catalog) In(p capability.Provider, dir string) Resolver {
	return Resolver{c, p, dir, c.scanner.In(p, dir)}
}

// Denies returns the provider's own denies.
func (r Resolver) Denies() []policy.NativeDeny { return r.lookup.Denies() }

// Resolved is a provider's use of a server or a skill, ready to be decided.
type Resolved struct {
	// Action has the provider's own denies. If nothing was found, it has the
	// names as they were given, and no digest.
	policy.Action
	Found bool
	Own   bool // the server is this station's endpoint, by its address or program
}

// Server resolves an MCP call. Both names may be in the provider's rewritten spelling.
func (r Resolver) Server(ctx context.Context, name, tool string) (Resolved, error) {
	servers := r.lookup.Named(name)
	if len(servers) == 0 {
		entry := provider.Entry{Kind: capability.MCP, Name: r.ruleSpelling(name, func(rule policy.Rule) string { return rule.Name })}
		return Resolved{Action: r.call(entry, tool)}, nil
	}
	return r.strictest(ctx, servers, func(*provider.Server) string { return tool })
}

// Joined resolves an MCP call that the provider reports as one word: the server's
// name, the separator and the tool's.
func (r Resolver) Joined(ctx context.Context, joined, separator string) (Resolved, error) {
	prefix := func(s *provider.Server) string { return provider.ToolSpelling(r.provider, s.NativeName()) + separator }
	servers := r.lookup.Within(joined).Servers(func(s *provider.Server) bool { return strings.HasPrefix(joined, prefix(s)) })
	if len(servers) == 0 {
		name, tool, _ := strings.Cut(joined, separator)
		return r.Server(ctx, name, tool)
	}
	return r.strictest(ctx, servers, func(s *provider.Server) string { return joined[len(prefix(s)):] })
}

// strictest resolves a call that any of the servers may get as a call of the one with
// the strictest decision. If their names differ, it is at least Ask.
func (r Resolver) strictest(ctx context.Context, servers []provider.Server, tool func(*provider.Server) string) (Resolved, error) {
	for _, server := range servers {
		servers = append(servers, r.lookup.Located(server)...)
	}
	chosen, err := r.resolved(ctx, servers[0], tool(&servers[0]))
	if err != nil || len(servers) == 1 {
		return chosen, err
	}
	view := r.catalog.settings.View()
	stack := view.Stack("")
	if project := view.ProjectAt(r.dir); project != nil {
		stack = view.Stack(project.ID)
	}
	for _, server := range servers[1:] {
		other, err := r.resolved(ctx, server, tool(&server))
		if err != nil {
			return Resolved{}, err
		}
		// The endpoint judges its own calls, and nothing else would judge the other's.
		if !other.Own && (chosen.Own || stack.Decide(other.Action).Decision.Stricter(stack.Decide(chosen.Action).Decision)) {
			chosen = other
		}
	}
	if slices.ContainsFunc(servers, func(s provider.Server) bool { return s.NativeName() != servers[0].NativeName() }) {
		chosen.Own, chosen.Changed = false, "Several servers' names fit this call. Rename one of them."
	}
	return chosen, nil
}

func (r Resolver) resolved(ctx context.Context, server provider.Server, tool string) (Resolved, error) {
	c := r.catalog
	resolved := Resolved{r.call(server.Entry, tool), true, c.isOwn(server)}
	fingerprint := c.fingerprint(server.Config)
	approvals, err := decodeAll[approval](c.store.Read.ApprovalsOf(ctx, string(server.Digest)))
	if !coversSecrets(approvals, fingerprint) {
		resolved.Changed = secretChanged
	}
	return resolved, err
}

func (r Resolver) call(server provider.Entry, tool string) policy.Action {
	action := policy.Action{
		Category: policy.MCP, Name: server.Name, Tool: r.toolSpelling(server.Name, server.Digest, tool), Digest: server.Digest, Native: r.denies(server),
	}
	for i, deny := range action.Native {
		if deny.Tool == "" || deny.Tool == "*" {
			continue
		}
		if _, fits := r.respell(tool, deny.Tool); fits {
			action.Native[i].Tool = action.Tool
		}
	}
	return action
}

// ruleSpelling undoes the provider's rewriting of a name, as far as an MCP rule
// shows how, so that rewriting takes no name out of a rule's reach. Of the
// patterns that of picks from the rules, the strictest rule's counts.
func (r Resolver) ruleSpelling(given string, of func(policy.Rule) string) string {
	spelling, strictest := given, policy.Inherit
	for _, level := range levels(&r.catalog.settings.View().Config) {
		for _, rule := range level.Sections[policy.MCP].Rules {
			if pattern := of(rule); pattern != "" && rule.Decision.Stricter(strictest) {
				if name, ok := r.respell(given, pattern); ok {
					spelling, strictest = name, rule.Decision
				}
			}
		}
	}
	return spelling
}

// respell returns given with the pattern's own text in place of its rewritten form.
func (r Resolver) respell(given, pattern string) (string, bool) {
	if policy.Wildcard(pattern, given) {
		return given, true
	}
	name, parts := "", strings.Split(pattern, "*")
	for i, part := range parts {
		spelled := provider.ToolSpelling(r.provider, part)
		at := strings.Index(given, spelled)
		if i == len(parts)-1 {
			at = strings.LastIndex(given, spelled)
		}
		if at < 0 {
			return "", false
		}
		name, given = name+given[:at]+part, given[at+len(spelled):]
	}
	return name + given, policy.Wildcard(pattern, name+given)
}

// toolSpelling is ruleSpelling for a tool, by the rules about its server.
func (r Resolver) toolSpelling(server string, digest capability.Digest, tool string) string {
	return r.ruleSpelling(tool, func(rule policy.Rule) string {
		if rule.Tool != "" && (policy.Wildcard(rule.Name, server) || rule.Digest != "" && rule.Digest == digest) {
			return rule.Tool
		}
		return ""
	})
}

// denies returns the provider's denies, with those that name the entry in the
// provider's own spelling renamed to the catalog's.
func (r Resolver) denies(entry provider.Entry) []policy.NativeDeny {
	denies, native := slices.Clone(r.Denies()), entry.NativeName()
	for i, deny := range denies {
		if deny.Category == (Ref{Kind: entry.Kind}).category() && (deny.Name == native || deny.Name == provider.ToolSpelling(r.provider, native)) {
			denies[i].Name = entry.Name
		}
	}
	return denies
}

// Skill resolves a skill's name.
func (r Resolver) Skill(name string) Resolved {
	skill, found := r.lookup.Skill(name)
	if !found {
		return Resolved{Action: policy.Action{Category: policy.Skills, Name: name, Native: r.Denies()}}
	}
	return Resolved{Found: true, Action: policy.Action{Category: policy.Skills, Name: skill.Name, Digest: skill.Digest, Native: r.denies(skill.Entry)}}
}

// SkillAt returns the skill that a file belongs to. It fits policy.Env.Skill.
func (r Resolver) SkillAt(path string) (policy.Skill, bool) {
	skill, found := r.lookup.SkillAt(filepath.FromSlash(path))
	return policy.Skill{Name: skill.Name, Digest: skill.Digest}, found
}

// isOwn reports whether a server is this station's endpoint, whatever its name.
func (c *Catalog) isOwn(server provider.Server) bool {
	config := server.Config
	if config.Command == "" {
		u, err := url.Parse(config.URL)
		return err == nil && u.Scheme == "http" && u.Path == "/mcp" && u.Port() == strconv.Itoa(c.settings.View().Access.Port) &&
			slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, u.Hostname())
	}
	args := config.Args
	if n := len(args); n > 2 && args[n-2] == "--project" {
		args = args[:n-2]
	}
	if !slices.Equal(args, []string{"stdio"}) && !slices.Equal(args, []string{"stdio", "--data", c.store.Dir}) || len(config.Env) > 0 {
		return false
	}
	program, err := exec.LookPath(config.Command)
	if err != nil || !filepath.IsAbs(program) {
		return false
	}
	if inside, err := filepath.Rel(c.store.Dir, program); err == nil && filepath.IsLocal(inside) {
		return true
	}
	self, _ := os.Executable() // an empty path is no file
	ours, err := os.Stat(self)
	theirs, theirErr := os.Stat(program)
	return err == nil && theirErr == nil && os.SameFile(ours, theirs)
}

// Installed scans, and returns what waits for review under a provider, as
// approvals of each as it stands. Passing them to Approve starts no server that
// nobody has inspected.
func (c *Catalog) Installed(ctx context.Context, actor account.Actor, p capability.Provider) ([]Approval, error) {
	if err := c.Refresh(ctx, actor); err != nil {
		return nil, err
	}
	x, err := c.everywhere(ctx, c.store.Host)
	if err != nil {
		return nil, err
	}
	var approvals []Approval
	for _, e := range x.entries {
		section := x.view.Policy.Sections[e.category()]
		if x.on(e, x.host).state.Waiting() && e.Digest != "" && !x.behindEndpoint(e) && (section.Custom || section.Default != policy.Deny) && e.nameError() == nil &&
			slices.ContainsFunc(e.places, func(at *place) bool { return at.Provider == p && at.Host == x.host && at.Off == "" }) {
			approvals = append(approvals, Approval{Ref: e.Ref, Seen: c.seen(x, e), KeepAsk: true, Host: x.host})
		}
	}
	return approvals, nil
}

package policy

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/shell"
)

// Rules is a policy prepared for deciding. It is safe for concurrent use. A nil
// *Rules inherits everything.
type Rules struct {
	policy  Policy
	indexes [8]struct {
		once sync.Once
		index
	}
}

// index finds a section's rules by key: a name, a digest, a program, a host or
// the literal start of a glob. Rules are parsed only once their key is hit.
type index map[string][]*entry

// entry is a rule in an index.
type entry struct {
	*Rule
	program string // its key, if it is a Shell or Deploy rule
	told    sync.Once
	word    string
	parsed  atomic.Pointer[term]
}

// telltale returns the rule's [shell.Telltale], if it has one.
func (e *entry) telltale() string {
	if e.program != "" {
		e.told.Do(func() { e.word = shell.Telltale(e.program, e.Name) })
	}
	return e.word
}

// Compile prepares p, which must not change afterwards. It costs nothing until
// a category is first asked about.
func Compile(p Policy) *Rules { return &Rules{policy: p} }

// Policy returns what the rules were compiled from. It must not be changed.
func (r *Rules) Policy() Policy {
	if r == nil {
		return Policy{}
	}
	return r.policy
}

// Pinned returns the rules that carry this digest: approvals and rejections.
func (r *Rules) Pinned(category Category, digest capability.Digest) []Rule {
	return copies(r.index(category)[digestKey(digest)])
}

// Named returns the MCP, Skills or Agents rules that carry exactly this name.
func (r *Rules) Named(category Category, name string) []Rule {
	return copies(r.index(category)[name])
}

func copies(rules []*entry) []Rule {
	var out []Rule
	for _, rule := range rules {
		out = append(out, *rule.Rule)
	}
	return out
}

func (r *Rules) section(category Category) Section { return r.Policy().Sections[category] }

func (r *Rules) index(category Category) index {
	rules := r.section(category).Rules
	if len(rules) == 0 {
		return nil
	}
	lazy := &r.indexes[category.position()]
	lazy.once.Do(func() {
		lazy.index = make(index, len(rules))
		// Most keys have one rule, so their lists are cut from one allocation.
		spare := make([]*entry, 2*len(rules)+1)
		add := func(key string, rule *entry) {
			list := lazy.index[key]
			if list == nil {
				list, spare = spare[:0:1], spare[1:]
			}
			lazy.index[key] = append(list, rule)
		}
		entries := make([]entry, len(rules))
		for i := range rules {
			rule := &entries[i]
			rule.Rule = &rules[i]
			if rule.Decision != Allow {
				add(strictKey, rule)
			}
			if rule.Digest != "" {
				add(digestKey(rule.Digest), rule)
			}
			if rule.Name == "" {
				continue
			}
			key := ruleKey(category, rule.Name)
			if add(key, rule); category == Shell || category == Deploy {
				rule.program = key
			}
		}
	})
	return lazy.index
}

const (
	wildKey   = "*"    // the rules that have no literal part
	strictKey = "\x01" // every Ask and Deny, for what is too little known to look up
)

func digestKey(digest capability.Digest) string { return string(digest) }

func ruleKey(category Category, name string) string {
	switch category {
	case FileWrites:
		return globKey(name)
	case Shell, Deploy, Network, Scripts:
		return commandKey(category, name)
	}
	if strings.Contains(name, "*") {
		return wildKey
	}
	return name
}

// subject is one thing that rules can name.
type subject interface {
	// matching returns the rules of an index that name the subject.
	matching(index) []*entry
	// within reports whether everything that rule a names, rule b names too.
	within(a, b *entry) bool
}

// strictest picks the deciding rule among matches: the strictest that no other
// is narrower than. A rejected digest yields to nothing.
func strictest(s subject, matches []*entry) *entry {
	var best *entry
	for _, rule := range matches {
		if rule.Decision == Deny && rule.Digest != "" && rule.Tool == "" {
			return rule
		}
		if best != nil && !outranks(rule, best) {
			continue
		}
		if !slices.ContainsFunc(matches, func(other *entry) bool { return narrower(s, other, rule) }) {
			best = rule
		}
	}
	return best
}

func outranks(a, b *entry) bool {
	return a.Decision.Stricter(b.Decision) || a.Decision == b.Decision && a.SkipPrompt && !b.SkipPrompt
}

func narrower(s subject, a, b *entry) bool { return a != b && s.within(a, b) && !s.within(b, a) }

// Wildcard reports whether text fits a name as rules and native denies write it,
// where "*" stands for any text.
func Wildcard(pattern, text string) bool { return shell.Wildcard(pattern, text) }

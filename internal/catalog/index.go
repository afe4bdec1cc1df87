package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// State is where an identity stands in review.
type State string

// The states. The first three wait for review; the last two are a shell command's.
const (
	StateNew       State = "new"
	StateRequested State = "requested"
	StateChanged   State = "changed"
	StateApproved  State = "approved"
	StateRejected  State = "rejected"
	StateDenied    State = "denied" // by an admin's rule
	StateRuled     State = "has a rule"
	StateObserved  State = "observed"
)

// States lists the states.
var States = []State{StateNew, StateRequested, StateChanged, StateApproved, StateRejected, StateDenied, StateRuled, StateObserved}

// Waiting reports whether the state belongs in the review queue.
func (s State) Waiting() bool { return s == StateNew || s == StateRequested || s == StateChanged }

// entry is one identity under one name, with all its places.
type entry struct {
	Ref
	places  []*place
	state   State
	changed string        // why an approval does not cover it
	pinned  bool          // the station's policy approves its digest
	before  *approval     // the approval that a change is measured from
	asked   bool          // its approval, or else that earlier one, is with Ask
	request *Request      // the newest
	answer  policy.Answer // the station's, if a Deny could name it
	text    string        // what a search reads, in lower case
}

// connected returns its place behind the endpoint, or nil.
func (e *entry) connected() *place {
	if i := slices.IndexFunc(e.places, func(p *place) bool { return p.Connected() }); i >= 0 {
		return e.places[i]
	}
	return nil
}

// description returns the first that its places have. A server's is not in its digest.
func (e *entry) description() string {
	for _, p := range e.places {
		if p.Description != "" {
			return p.Description
		}
	}
	return ""
}

// index is a state read under one revision of the settings.
type index struct {
	*state
	view    *settings.View
	host    string
	entries []*entry // by kind, name and digest
	pins    pins
}

func (c *Catalog) indexed(ctx context.Context) (*index, error) {
	if _, err := c.loaded(ctx); err != nil {
		return nil, err
	}
	c.indexing.Lock()
	defer c.indexing.Unlock()
	if s, view := c.state.Load(), c.settings.View(); c.index == nil || c.index.state != s || c.index.view != view {
		c.index = newIndex(s, view, c.store.Host)
	}
	return c.index, nil
}

func newIndex(s *state, view *settings.View, host string) *index {
	entries := slices.Clone(s.grouped())
	x := &index{state: s, view: view, host: host, pins: newPins(view.Policy), entries: make([]*entry, len(entries))}
	for i := range entries {
		x.entries[i] = &entries[i]
	}
	for _, request := range s.requests {
		if e := x.present(request.Ref); e != nil && (e.request == nil || !e.request.Open() || request.Open()) {
			e.request = request
		}
	}
	for _, e := range x.entries {
		x.judge(e)
	}
	return x
}

// grouping returns a function that sorts the places into entries, once. They
// are not judged, so that they outlast changes of anything but the places.
func grouping(places map[string]*place) func() []entry {
	return sync.OnceValue(func() []entry {
		sorted := slices.SortedFunc(maps.Values(places), func(a, b *place) int {
			if order := cmp.Or(strings.Compare(string(a.Kind), string(b.Kind)), strings.Compare(a.Name, b.Name)); order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID))
		})
		entries := make([]entry, 0, len(sorted))
		for _, p := range sorted {
			if len(entries) == 0 || entries[len(entries)-1].Ref != p.Ref {
				entries = append(entries, entry{Ref: p.Ref})
			}
			e := &entries[len(entries)-1]
			e.places, e.text = append(e.places, p), e.text+p.text
		}
		return entries
	})
}

// searchText returns what a search reads of a place.
func (p *place) searchText() string {
	words := []string{p.Name, string(p.Digest), p.Description, p.Source, p.Plugin}
	if p.Server != nil {
		words = append(words, p.Server.Target())
	}
	return strings.ToLower(strings.Join(words, "\n") + "\n")
}

// judge gives an entry its state.
func (x *index) judge(e *entry) {
	approved := e.Digest
	if e.pinned = x.pins.has(e.Ref); e.pinned {
		e.before, e.changed = newestApproval(x.approvals[e.Digest], e.Name), x.drift(e)
	} else if digest, ok := x.predecessor(e); ok {
		e.before, e.changed = newestApproval(x.approvals[digest], e.Name), "It has changed since it was approved."
		approved = digest
	}
	e.asked = x.pins.byDigest[Ref{Kind: e.Kind, Digest: approved}].Decision == policy.Ask
	if x.pins.mayDeny(e) {
		e.answer = x.view.Stack("").Decide(e.action()).Deciding().Answer
	}
	switch rule := e.answer.Rule; {
	case e.answer.Decision == policy.Deny && rule != nil && rule.Rejection:
		e.state = StateRejected
	case e.answer.Decision == policy.Deny && rule != nil:
		e.state = StateDenied
	case e.changed != "":
		e.state = StateChanged
	case e.pinned:
		e.state = StateApproved
	case e.request != nil && e.request.Open():
		e.state = StateRequested
	default:
		e.state = StateNew
	}
}

// action is the use of the identity as a whole.
func (e *entry) action() policy.Action {
	action := policy.Action{Category: e.category(), Name: e.Name, Digest: e.Digest}
	if e.pinned && e.changed == secretChanged {
		action.Changed = secretChanged
	}
	return action
}

// drift says what has changed under an approved digest, if anything.
func (x *index) drift(e *entry) string {
	for _, p := range e.places {
		if p.Server != nil && !coversSecrets(x.approvals[e.Digest], p.Fingerprint) {
			return secretChanged
		}
	}
	p := e.connected()
	if p == nil {
		return ""
	}
	approved := toolApproval(x.approvals[e.Digest], p)
	if approved == nil {
		return "Its tools have not been reviewed."
	}
	if r := x.receipt(e.Ref); r != nil && slices.ContainsFunc(r.Tools, func(d capability.Digest) bool { return !approved.hasTool(d) }) {
		return "It offers new or changed tools, which are withheld."
	}
	return ""
}

// predecessor returns the approved digest that an unapproved identity took the
// place of. A namesake that is approved and still there is not one.
func (x *index) predecessor(e *entry) (capability.Digest, bool) {
	for _, p := range e.places {
		for _, digest := range slices.Backward(p.Former) {
			if x.pins.has(Ref{e.Kind, e.Name, digest}) {
				return digest, true
			}
		}
	}
	for _, digest := range slices.Backward(x.pins.byName[Ref{Kind: e.Kind, Name: e.Name}]) {
		if x.present(Ref{e.Kind, e.Name, digest}) == nil {
			return digest, true
		}
	}
	return "", false
}

// present returns the entry of exactly that identity, or nil.
func (x *index) present(ref Ref) *entry {
	for _, e := range x.named(ref.Kind, ref.Name) {
		if e.Digest == ref.Digest {
			return e
		}
	}
	return nil
}

// named returns the present identities of a name.
func (x *index) named(kind capability.Kind, name string) []*entry {
	start, _ := slices.BinarySearchFunc(x.entries, name, func(e *entry, name string) int {
		return cmp.Or(cmp.Compare(e.Kind, kind), cmp.Compare(e.Name, name))
	})
	end := start
	for end < len(x.entries) && x.entries[end].Kind == kind && x.entries[end].Name == name {
		end++
	}
	return x.entries[start:end:end]
}

// find returns the one present identity that ref stands for.
func (x *index) find(ref Ref) (*entry, error) {
	if ref.Kind != capability.MCP && ref.Kind != capability.Skill {
		return nil, fault.Field("kind", "The kind must be mcp or skill, not %q.", ref.Kind)
	}
	if e := x.present(ref); e != nil {
		return e, nil
	}
	named := x.named(ref.Kind, ref.Name)
	fitting := slices.DeleteFunc(slices.Clone(named), func(e *entry) bool { return !ref.fits(e.Digest) })
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(named) == 0:
		return nil, notFound(ref)
	case len(fitting) == 0:
		return nil, fault.New(fault.Conflict, "%s does not have that digest now. Look at it again; it is:%s", ref.Name, choices(named))
	}
	return nil, fault.New(fault.Conflict, "%d identities are named %s. Choose one by its digest:%s", len(fitting), ref.Name, choices(fitting))
}

func notFound(ref Ref) error {
	what := map[capability.Kind]string{capability.MCP: "MCP server", capability.Skill: "skill", capability.Shell: "command"}[ref.Kind]
	return fault.New(fault.NotFound, "The catalog has no %s named %q. `interlock catalog --refresh` shows what it has.", what, ref.Name)
}

func (r Ref) fits(digest capability.Digest) bool {
	return r.Digest == "" || strings.HasPrefix(string(digest), "sha256:"+strings.TrimPrefix(string(r.Digest), "sha256:"))
}

func choices(entries []*entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString("\n  " + cmp.Or(string(e.Digest), "(no digest)") + "  " + e.places[0].Provider.Title() + ", " + e.places[0].Source)
	}
	return text.String()
}

package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"interlock/internal/account"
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

// connected returns its first place behind an endpoint, or nil.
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
	view     *settings.View
	host     string                // this one
	others   map[string]*published // those whose places it has too
	picked   string                // the host that a person chose, if one
	entries  []*entry              // by kind, name and digest
	pins     pins
	hostName func(id string) string
}

// indexed returns the index of this host's own places, which alone decide what runs here and what its agents see.
func (c *Catalog) indexed(ctx context.Context) (*index, error) { return c.indexIn(ctx, false) }

// everywhere returns the index of all hosts' places, which people review. They may pick a host by its id or name.
func (c *Catalog) everywhere(ctx context.Context, pick string) (*index, error) {
	x, err := c.indexIn(ctx, true)
	if err != nil || pick == "" {
		return x, err
	}
	host, err := c.fleet.Host(pick)
	if err != nil {
		return nil, err
	}
	if !host.Revoked.IsZero() {
		return nil, fault.New(fault.NotFound, "%s was revoked.", host.Name)
	}
	picked := *x
	picked.picked = host.ID
	return &picked, nil
}

// indexFor returns the index that an actor may read.
func (c *Catalog) indexFor(ctx context.Context, actor account.Actor) (*index, error) {
	return c.indexIn(ctx, !actor.IsAgent())
}

func (c *Catalog) indexIn(ctx context.Context, allHosts bool) (*index, error) {
	s, err := c.loaded(ctx)
	if err != nil {
		return nil, err
	}
	cache := &c.own
	if allHosts = allHosts && len(s.published) > 0; allHosts {
		cache = &c.whole
	}
	cache.Lock()
	defer cache.Unlock()
	if s, view := c.state.Load(), c.settings.View(); cache.index == nil || cache.index.state != s || cache.index.view != view {
		cache.index = c.newIndex(s, view, allHosts)
	}
	return cache.index, nil
}

type indexCache struct {
	sync.Mutex
	index *index
}

func (c *Catalog) newIndex(s *state, view *settings.View, allHosts bool) *index {
	x, group := &index{state: s, view: view, host: c.store.Host, hostName: c.fleet.Name, pins: newPins(view.Policy)}, s.grouped
	if allHosts {
		x.others, group = s.published, s.gathered
	}
	entries := slices.Clone(group())
	x.entries = make([]*entry, len(entries))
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

// grouping returns a function that sorts the places into entries, once, with this host's first in
// each. They are not judged, so that they outlast changes of anything but the places.
func grouping(own map[string]*place, others map[string]*published) func() []entry {
	return sync.OnceValue(func() []entry {
		at, entries := map[Ref]int{}, make([]entry, 0, len(own))
		add := func(p *place) {
			i, known := at[p.Ref]
			if !known {
				i, at[p.Ref], entries = len(entries), len(entries), append(entries, entry{Ref: p.Ref})
			}
			entries[i].places = append(entries[i].places, p)
		}
		for _, p := range own {
			add(p)
		}
		for _, e := range entries {
			slices.SortFunc(e.places, func(a, b *place) int {
				return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID))
			})
		}
		for _, host := range slices.Sorted(maps.Keys(others)) {
			for _, p := range others[host].Places {
				add(p)
			}
		}
		for i := range entries {
			entries[i].text = entries[i].searchText()
		}
		slices.SortFunc(entries, func(a, b entry) int {
			if order := cmp.Or(strings.Compare(string(a.Kind), string(b.Kind)), strings.Compare(a.Name, b.Name)); order != 0 {
				return order
			}
			return cmp.Compare(a.Digest, b.Digest)
		})
		return entries
	})
}

func (e *entry) searchText() string {
	if len(e.places) == 1 {
		return e.places[0].text
	}
	var text strings.Builder
	for _, p := range e.places {
		text.WriteString(p.text)
	}
	return text.String()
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
			if p.Host != x.host {
				return "On " + x.hostName(p.Host) + ", its configuration holds a secret that no approval covers."
			}
			return secretChanged
		}
	}
	for _, p := range e.places {
		if drift := x.toolDrift(p); drift != "" {
			if p.Host != x.host {
				return "On " + x.hostName(p.Host) + ", i" + drift[1:]
			}
			return drift
		}
	}
	return ""
}

func (x *index) toolDrift(p *place) string {
	if !p.Connected() {
		return ""
	}
	approved := toolApproval(x.approvals[p.Digest], p)
	if approved == nil {
		return "Its tools have not been reviewed."
	}
	approved = approved.on(p.Host)
	if r := x.receipts[receiptKey{p.Ref, p.Host}]; r != nil && slices.ContainsFunc(r.Tools, func(d capability.Digest) bool { return !approved.hasTool(d) }) {
		return "It offers new or changed tools, which are withheld."
	}
	return ""
}

// pickIn returns the picked host if it has the identity, or else "".
func (x *index) pickIn(e *entry) string {
	if x.picked != "" && slices.ContainsFunc(e.places, func(p *place) bool { return p.Host == x.picked }) {
		return x.picked
	}
	return ""
}

// behindEndpoint reports whether reviewing an identity takes a list of its tools: it is behind the picked host's endpoint, or any.
func (x *index) behindEndpoint(e *entry) bool {
	pick := x.pickIn(e)
	return slices.ContainsFunc(e.places, func(p *place) bool { return p.Connected() && (pick == "" || p.Host == pick) })
}

// starting returns the places that an identity can be started from, those behind an endpoint first, on the picked host or on any.
func (x *index) starting(e *entry) []*place {
	pick := x.pickIn(e)
	var served, native []*place
	for _, p := range e.places {
		switch {
		case pick != "" && p.Host != pick:
		case p.Connected():
			served = append(served, p)
		default:
			native = append(native, p)
		}
	}
	return append(served, native...)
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
		return nil, fault.New(fault.Conflict, "%s does not have that digest now. Look at it again; it is:%s", ref.Name, x.choices(named))
	}
	return nil, fault.New(fault.Conflict, "%d identities are named %s. Choose one by its digest:%s", len(fitting), ref.Name, x.choices(fitting))
}

func notFound(ref Ref) error {
	what := map[capability.Kind]string{capability.MCP: "MCP server", capability.Skill: "skill", capability.Shell: "command"}[ref.Kind]
	return fault.New(fault.NotFound, "The catalog has no %s named %q. `interlock catalog --refresh` shows what it has.", what, ref.Name)
}

func (r Ref) fits(digest capability.Digest) bool {
	return r.Digest == "" || strings.HasPrefix(string(digest), "sha256:"+strings.TrimPrefix(string(r.Digest), "sha256:"))
}

func (x *index) choices(entries []*entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString("\n  " + cmp.Or(string(e.Digest), "(no digest)") + "  " + e.places[0].Provider.Title() + ", " + e.places[0].Source)
		if host := e.places[0].Host; host != x.host {
			text.WriteString(" on " + x.hostName(host))
		}
	}
	return text.String()
}

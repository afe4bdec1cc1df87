package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

const (
	defaultPage = 50
	maxPage     = 1000
)

// Filter selects rows. An empty field selects all.
type Filter struct {
	Text     string // words, each anywhere in name, description, command, source or digest
	Kind     capability.Kind
	Host     string
	Provider capability.Provider
	Project  string // its id: what is limited to that project
	UsableIn string // a project's id: what is limited to that one, or to none
	State    State
	Review   bool // only what waits for review
	Offset   int
	Limit    int // 50 unless set; 1,000 at most
}

// Row is one identity under one name.
type Row struct {
	Ref
	Description string             `json:"description,omitzero"`
	Target      string             `json:"target,omitzero"` // a server's command line or URL, masked
	Server      *capability.Server `json:"-"`               // masked
	State       State              `json:"state"`
	Changed     string             `json:"changed,omitzero"` // why its approval does not cover it
	Decision    policy.Decision    `json:"decision"`         // the station's
	Category    policy.Category    `json:"category"`
	Places      []Place            `json:"places,omitempty"`
	Connected   bool               `json:"connected,omitzero"` // it is behind this host's endpoint
	Served      bool               `json:"served,omitzero"`    // it is behind any host's
	Request     *Request           `json:"request,omitzero"`   // the newest that is open, or else the newest
	// WithAsk is true if its approval, or that of the version which it replaces, is with Ask.
	WithAsk bool `json:"with_ask,omitzero"`
	// Seen goes into an Approval of this row as it stands.
	Seen string `json:"seen,omitzero"`
	// NeedsInspection is true of a connected server whose tools nobody has seen.
	// It cannot be approved as it stands.
	NeedsInspection bool `json:"needs_inspection,omitzero"`
	// Calls counts confirmed calls. Zero means that none was observed, not that there was none.
	Calls    int64     `json:"calls,omitzero"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

// Listing is one page of rows.
type Listing struct {
	Rows     []Row
	Total    int                     // rows that the filter selects
	Kinds    map[capability.Kind]int // the same for each kind, were it the filter's
	Waiting  int                     // the whole review queue
	Hosts    []string
	Problems []provider.Problem
	Scanned  time.Time // this host's latest scan that found a difference; zero before the first
}

// List returns the rows that the filter selects, by kind and name.
func (c *Catalog) List(ctx context.Context, actor account.Actor, f Filter) (Listing, error) {
	if err := actor.Need(account.Read); err != nil {
		return Listing{}, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return Listing{}, err
	}
	used, err := c.usage(ctx)
	if err != nil {
		return Listing{}, err
	}
	list := Listing{Kinds: map[capability.Kind]int{}, Waiting: x.waiting(), Hosts: x.hosts(), Problems: x.problems()}
	if s := x.scans[x.host]; s != nil {
		list.Scanned = s.Time
	}
	words := strings.Fields(strings.ToLower(f.Text))
	for _, e := range x.entries {
		if f.selects(e.state, e.text, words) && slices.ContainsFunc(e.places, f.selectsPlace) && list.count(f, e.Kind) {
			list.Rows = append(list.Rows, c.row(x, e, used))
		}
	}
	if !f.selects(StateRuled, "", nil) && !f.selects(StateObserved, "", nil) {
		return list, nil
	}
	for _, command := range x.commands(used) {
		switch {
		case !f.selects(command.state(), strings.ToLower(command.name), words) || !command.within(f):
		case command.onlyBuiltIn() && f.Kind == "" && len(words) == 0: // they would bury what was found
			list.Kinds[capability.Shell]++
		case list.count(f, capability.Shell):
			list.Rows = append(list.Rows, c.commandRow(x, command, used))
		}
	}
	return list, nil
}

// Waiting returns the length of the review queue.
func (c *Catalog) Waiting(ctx context.Context, actor account.Actor) (int, error) {
	if err := actor.Need(account.Read); err != nil {
		return 0, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return 0, err
	}
	return x.waiting(), nil
}

func (x *index) waiting() (n int) {
	for _, e := range x.entries {
		if e.state.Waiting() {
			n++
		}
	}
	return n
}

// Judged is a server or a skill with its state.
type Judged struct {
	Ref
	State State
}

// Identities returns all servers and skills that the filter selects, in List's order and at a small part of its cost.
func (c *Catalog) Identities(ctx context.Context, actor account.Actor, f Filter) ([]Judged, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return nil, err
	}
	all, words := make([]Judged, 0, len(x.entries)), strings.Fields(strings.ToLower(f.Text))
	for _, e := range x.entries {
		if (f.Kind == "" || f.Kind == e.Kind) && f.selects(e.state, e.text, words) && slices.ContainsFunc(e.places, f.selectsPlace) {
			all = append(all, Judged{e.Ref, e.state})
		}
	}
	return all, nil
}

// count counts a row that the rest of the filter selects, and reports whether it is on the page.
func (l *Listing) count(f Filter, kind capability.Kind) bool {
	if l.Kinds[kind]++; f.Kind != "" && f.Kind != kind {
		return false
	}
	l.Total++
	return f.onPage(l.Total - 1)
}

func (f Filter) onPage(i int) bool {
	return i >= f.Offset && i-max(f.Offset, 0) < min(cmp.Or(max(f.Limit, 0), defaultPage), maxPage)
}

func (f Filter) selects(state State, text string, words []string) bool {
	return (f.State == "" || f.State == state) && (!f.Review || state.Waiting()) &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (f Filter) selectsPlace(p *place) bool {
	return (f.Host == "" || f.Host == p.Host) && (f.Provider == "" || f.Provider == p.Provider) && (f.Project == "" || f.Project == p.Project) &&
		(f.UsableIn == "" || p.Folder == "" || f.UsableIn == p.Project)
}

func (c *Catalog) row(x *index, e *entry, used usage) Row {
	row := Row{
		Ref: e.Ref, State: e.state, Changed: e.changed, Decision: x.view.Stack("").Decide(e.action()).Decision, Category: e.category(),
		Description: e.description(), Served: e.connected() != nil, Connected: e.connected() != nil && e.connected().Host == x.host,
		Request: e.request, WithAsk: e.asked, Seen: c.seen(x, e), NeedsInspection: x.needsInspection(e),
	}
	row.Places = make([]Place, 0, len(e.places))
	for _, p := range e.places {
		row.Places = append(row.Places, p.Place)
		if p.Server != nil {
			row.Server = p.Server
		}
	}
	if row.Server = c.shownServer(row.Server); row.Server != nil {
		row.Target = row.Server.Target()
	}
	if r := x.receipt(e.Ref); r != nil {
		row.Description = cmp.Or(row.Description, r.Server.Title)
	}
	row.Calls, row.LastUsed = used.sum(e.Ref)
	return row
}

// Item is one place with the state of its identity.
type Item struct {
	Place
	Identity *capability.Digest `json:"digest"` // null where there is none; in JSON it stands for the Place's
	State    State              `json:"state"`
	HostName string             `json:"host_name"`
}

// Inventory is the whole stored catalog, place by place.
type Inventory struct {
	Capabilities []*Item            `json:"capabilities"`
	Problems     []provider.Problem `json:"problems"`
}

// Inventory returns every place of every server and skill, or only of those with the kinds and names given.
func (c *Catalog) Inventory(ctx context.Context, actor account.Actor, only ...Ref) (Inventory, error) {
	if err := actor.Need(account.Read); err != nil {
		return Inventory{}, err
	}
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return Inventory{}, err
	}
	entries := x.entries
	if len(only) > 0 {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
			return !slices.ContainsFunc(only, func(ref Ref) bool { return ref.Kind == e.Kind && ref.Name == e.Name })
		})
	}
	inventory := Inventory{Capabilities: make([]*Item, 0, len(entries)), Problems: x.problems()}
	for _, e := range entries {
		for _, p := range e.places {
			item := &Item{Place: p.Place, State: e.state, HostName: x.hostName(p.Host)}
			if p.Digest != "" {
				item.Identity = &p.Digest
			}
			inventory.Capabilities = append(inventory.Capabilities, item)
		}
	}
	return inventory, nil
}

// Digests returns those that any host has under a name, in any case, and whether one has the name at all.
func (c *Catalog) Digests(ctx context.Context, kind capability.Kind, name string) (digests []capability.Digest, known bool, err error) {
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return nil, false, err
	}
	for _, e := range x.entries {
		if e.Kind != kind || !strings.EqualFold(e.Name, name) {
			continue
		}
		if known = true; e.Digest != "" && !slices.Contains(digests, e.Digest) {
			digests = append(digests, e.Digest)
		}
	}
	return digests, known, nil
}

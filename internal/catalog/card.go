package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/oauth"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/upstream"
	"interlock/store/db"
)

const recentCalls = 10

// Card is all that is known of one identity. What is empty was not reported.
type Card struct {
	Row
	Gone          bool             // no place has it now; it is shown as it was approved, if it was
	Aliases       []Place          // where the same identity has another name
	Version       string           // the capability's own claim
	Metadata      []provider.Field // native: a skill's front matter, or what a server says of itself
	Authorization []string         // how a server is given credentials, without them

	Reach    capability.Reach
	Unpinned *capability.Unpinned
	Process  *upstream.Process // a connected server's
	SignIn   *oauth.Status     // a remote server's
	Files    []capability.File // a skill's, or the local programs in a server's digest
	Tools    []CardTool        // as last listed; nil if they never were
	Receipt  *Receipt          // the latest on the picked host, or on the nearest
	Stale    string            // why that receipt no longer holds
	Notices  []string          // parts of the card that could not be read, and why

	Approval *Decided            // of this digest, while it stands
	Before   *Decided            // the approval that Changes are measured from
	Changes  []capability.Change // since Before
	History  []Version           // the digests that the name has had, newest first
	Requests []Request           // newest first

	Verdict  policy.Verdict   // the station's
	Projects []ProjectVerdict // where a project decides otherwise
	Refusing []NativeVerdict  // the providers on this host whose own settings deny a command

	Host     string      // the id of the picked one
	Hosts    []Readiness // each host's, if there is more than one
	Nearest  string      // the id of the one on which it would be inspected
	Evidence []Evidence
	Totals   []journal.Total
	Recent   []journal.Entry // the newest calls, admitted or not
}

// ServedOn returns the id of a host that has it behind its endpoint: this one, or else the nearest. It is empty if none has.
func (card Card) ServedOn() (host string) {
	for _, p := range card.Places {
		if p.Connected() && (host == "" || p.Host == card.Nearest && !card.Connected) {
			host = p.Host
		}
	}
	return host
}

// CardTool is one tool of a server, with secrets masked.
type CardTool struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitzero"`
	Definition  string            `json:"definition"` // indented JSON, schemas included
	Digest      capability.Digest `json:"digest"`
	ClaimsRead  bool              `json:"claims_read_only,omitzero"` // only the server's claim
	ReadOnly    bool              `json:"read_only,omitzero"`        // as an approver marked this very definition
	Approved    bool              `json:"approved"`                  // at the endpoint, any other is withheld
	Answer      policy.Answer     `json:"answer"`                    // the station's
	Size        int               `json:"size"`                      // bytes that it takes in a list
}

// Decided says who approved a digest, and when. Both are empty for a rule that was written by hand.
type Decided struct {
	Digest capability.Digest
	By     string
	Time   time.Time
}

// Version is one digest in a name's history.
type Version struct {
	Digest    capability.Digest
	FirstSeen time.Time
	Present   bool
	Approved  bool
	Calls     int64 // confirmed ones
}

// ProjectVerdict is a project's decision.
type ProjectVerdict struct {
	ID, Name string
	Verdict  policy.Verdict
}

// NativeVerdict is a provider's own Deny.
type NativeVerdict struct {
	Provider capability.Provider
	Verdict  policy.Verdict
}

// Card returns the card of a present or an earlier identity, or of a shell
// command. It starts nothing and changes nothing.
func (c *Catalog) Card(ctx context.Context, actor account.Actor, ref Ref) (Card, error) {
	return c.CardOn(ctx, actor, ref, "")
}

// CardOn is Card with the places, evidence, tools and calls of one host, by its id or name. Its state stays that of all hosts.
func (c *Catalog) CardOn(ctx context.Context, actor account.Actor, ref Ref, host string) (Card, error) {
	if err := actor.Need(account.Read); err != nil {
		return Card{}, err
	}
	x, err := c.everywhere(ctx, host)
	if err != nil {
		return Card{}, err
	}
	used, err := c.usage(ctx)
	if err != nil {
		return Card{}, err
	}
	used.host = x.picked
	var card Card
	if ref.Kind == capability.Shell {
		card, err = c.commandCard(x, ref, used)
	} else {
		card, err = c.identityCard(ctx, x, ref, used)
	}
	if err != nil {
		return Card{}, err
	}
	card.Totals = used.of(card.Ref)
	calls := journal.Filter{Kind: journal.KindCall, Digest: card.Digest, Host: x.picked, Limit: recentCalls}
	if card.Digest == "" {
		calls.Uses = card.Name
	}
	page, err := c.journal.Query(ctx, calls)
	card.Recent = page.Entries
	return card, err
}

func (c *Catalog) commandCard(x *index, ref Ref, used usage) (Card, error) {
	for _, command := range x.commands(used) {
		if command.name != ref.Name {
			continue
		}
		card, action := Card{Row: c.commandRow(x, command, used), Host: x.picked}, command.action(c.machine.Home)
		card.decide(x, action)
		for _, p := range provider.Hooked() {
			action.Native = c.In(p, c.machine.Home).Denies()
			if verdict := x.view.Stack("").Decide(action); verdict.Deciding().Level == policy.LevelNative {
				card.Refusing = append(card.Refusing, NativeVerdict{p, verdict})
			}
		}
		return card, nil
	}
	return Card{}, notFound(ref)
}

func (card *Card) decide(x *index, action policy.Action) {
	card.Verdict = x.view.Stack("").Decide(action)
	for _, project := range x.view.Projects {
		if verdict := x.view.Stack(project.ID).Decide(action); verdict.Decision != card.Verdict.Decision {
			card.Projects = append(card.Projects, ProjectVerdict{project.ID, project.Name, verdict})
		}
	}
}

const maxVersionsShown = 100

func (c *Catalog) identityCard(ctx context.Context, x *index, ref Ref, used usage) (Card, error) {
	history, err := c.store.Read.DigestHistory(ctx, db.DigestHistoryParams{Kind: string(ref.Kind), Name: ref.Name})
	if err != nil {
		return Card{}, err
	}
	e, err := x.find(ref)
	if err != nil {
		if !slices.ContainsFunc(history, func(h db.DigestHistoryRow) bool { return h.Digest == string(ref.Digest) }) {
			return Card{}, err
		}
		e = &entry{Ref: ref}
		x.judge(e)
	}
	card := Card{Row: c.row(x, e, used), Gone: len(e.places) == 0, Evidence: c.evidence(x, e, used.of(e.Ref))}
	card.decide(x, e.action())
	card.Requests = x.requestsWhere(func(r *Request) bool { return r.Ref == e.Ref })
	for _, h := range history[:min(len(history), maxVersionsShown)] {
		earlier := Ref{e.Kind, e.Name, capability.Digest(h.Digest)}
		calls, _ := used.sum(earlier)
		card.History = append(card.History, Version{earlier.Digest, time.UnixMicro(h.FirstSeen), x.present(earlier) != nil, x.pins.has(earlier), calls})
	}
	for _, other := range x.entries {
		if other.Digest == e.Digest && other != e && e.Digest != "" {
			card.Aliases = append(card.Aliases, other.places[0].Place)
		}
	}
	if e.pinned {
		card.Approval = &Decided{Digest: e.Digest}
	}
	if e.before != nil {
		if card.Before = (&Decided{e.before.Digest, e.before.By, e.before.Time}); e.pinned {
			card.Approval = card.Before
		}
	}
	c.fillContents(ctx, x, e, &card)
	if !card.Gone && len(c.fleet.Hosts()) > 1 {
		card.Hosts = c.compare(x, e)
	}
	if !card.Gone {
		card.Nearest = c.nearest(x, e).Host
	}
	if card.Host = x.picked; x.picked != "" {
		card.Places = slices.DeleteFunc(card.Places, func(p Place) bool { return p.Host != x.picked })
		if x.picked != x.host {
			card.Connected, card.Process, card.SignIn = false, nil, nil
		}
	}
	return card, nil
}

// fillContents adds what the identity consists of. A part that cannot be read
// becomes a notice, so that the card still opens.
func (c *Catalog) fillContents(ctx context.Context, x *index, e *entry, card *Card) {
	var (
		approved approvedCopy
		present  onDisk
		tools    []capability.Tool
		err      error
	)
	if a := cmp.Or(e.before, newestApproval(x.approvals[e.Digest], e.Name)); a != nil {
		approved, err = c.approvedCopy(ctx, a)
		card.notice(err)
	}
	compare := e.before != nil && err == nil && !card.Gone
	if card.Gone {
		if a := newestApproval(x.approvals[e.Digest], e.Name); a != nil {
			card.Server, card.Files, card.Description, tools = approved.Server, approved.Files, a.Description, approved.Tools
		}
	} else {
		p := cmp.Or(e.connected(), e.places[0])
		card.Server, card.Version, card.Metadata, card.SignIn = p.Server, p.Version, p.Metadata, c.signInStatus(p)
		present, err = c.reviewedFiles(ctx, x, e)
		if card.Files, compare = present.files, compare && err == nil; e.Digest != "" {
			card.notice(err)
		}
		if card.Connected {
			process := c.pool.Process(e.Digest)
			card.Process = &process
		}
	}
	if r := x.receipt(e.Ref); r != nil {
		card.Stale = c.staleness(x.on(e, r.Host), r)
		if card.Receipt = new(r.Receipt); r.Listed {
			tools, err = c.receiptTools(ctx, r)
			card.notice(err)
			card.describeServer(r.Server)
		}
	}
	masked := card.Server
	if card.Server = c.shownServer(masked); masked != nil {
		card.Reach, card.Unpinned, card.Authorization = card.Server.Reach(), card.Server.Unpinned(), authorization(*masked)
	}
	if card.SignIn != nil && card.SignIn.SignedIn {
		card.Authorization = append(card.Authorization, "A sign-in's token, which is stored encrypted.")
	}
	if tools != nil {
		card.Tools = c.cardTools(x, e, tools)
	}
	if compare {
		card.Changes = c.changes(ctx, e, approved, masked, present, tools)
	}
}

func (card *Card) describeServer(info upstream.Info) {
	card.Version, card.Metadata = cmp.Or(info.Version, card.Version), slices.Clip(card.Metadata)
	for _, field := range []provider.Field{{Key: "name", Value: info.Name}, {Key: "title", Value: info.Title},
		{Key: "protocol", Value: info.Protocol}, {Key: "instructions", Value: info.Instructions}} {
		if field.Value != "" {
			card.Metadata = append(card.Metadata, field)
		}
	}
}

func (c *Catalog) cardTools(x *index, e *entry, tools []capability.Tool) []CardTool {
	pinned := map[capability.Digest]PinnedTool{}
	if e.before != nil {
		for _, tool := range e.before.on(x.receipt(e.Ref).Host).Tools {
			pinned[tool.Digest] = tool
		}
	}
	shown := make([]CardTool, len(tools))
	for i, tool := range tools {
		definition, action := tool.Definition.Clone(), e.action()
		_ = definition.Indent(jsontext.WithIndent("  ")) // it was parsed when it was listed
		action.Tool = tool.Name
		pin, known := pinned[tool.Digest]
		shown[i] = CardTool{
			Name: tool.Name, Description: c.vault.RedactSource(tool.Description), Definition: c.vault.RedactSource(string(definition)),
			Digest: tool.Digest, ClaimsRead: tool.ClaimsRead, ReadOnly: pin.ReadOnly, Approved: known && e.pinned,
			Answer: x.view.Stack("").Decide(action).Deciding().Answer, Size: len(tool.Definition),
		}
	}
	return shown
}

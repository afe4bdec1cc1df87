package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/provider"
)

// The most that one host can publish.
const (
	maxPublication       = 16 << 20
	maxPublishedPlaces   = 20_000
	maxPublishedProblems = 100
	maxPublishedRequests = 200
	maxPublishedFolders  = 100
	maxPublishedReceipts = 50 // of transfers
)

// publication is a host's catalog as it tells the station. It holds no secret, and installs nothing anywhere.
type publication struct {
	Places    []*place           `json:"places,omitempty"`
	Receipts  []sharedReceipt    `json:"receipts,omitempty"`
	Requests  []Request          `json:"requests,omitempty"` // those that are open
	Transfers []*Transfer        `json:"transfers,omitempty"`
	Problems  []provider.Problem `json:"problems,omitempty"`
	Providers []Installed        `json:"providers,omitempty"`
	Folders   []string           `json:"folders,omitempty"` // see scan
}

// sharedReceipt is a receipt with the tools that it lists, less the host's secrets.
type sharedReceipt struct {
	Receipt receipt           `json:"receipt"`
	Tools   []capability.Tool `json:"tools,omitempty"`
}

// Installed is what a host shows of one provider. It leaves out where the evidence lies: those paths lead to credentials.
type Installed struct {
	Provider  capability.Provider `json:"provider"`
	Installed capability.Finding  `json:"installed"`
	SignedIn  capability.Finding  `json:"signed_in"`
}

func (c *Catalog) installed() []Installed {
	return eachProvider(func(p capability.Provider) Installed {
		install := c.scanner.Install(p)
		return Installed{p, install.Installed, install.SignedIn}
	})
}

func eachProvider(of func(capability.Provider) Installed) []Installed {
	all := make([]Installed, len(provider.All))
	for i, p := range provider.All {
		all[i] = of(p)
	}
	return all
}

// publication has equal bytes for an equal catalog, so that the link sends only changes.
func (c *Catalog) publication(ctx context.Context) (jsontext.Value, error) {
	x, err := c.indexed(ctx)
	if err != nil {
		return nil, err
	}
	problems := x.ownProblems()
	out := publication{Problems: problems[:min(len(problems), maxPublishedProblems)], Providers: c.installed()}
	if last := x.scans[x.host]; last != nil {
		out.Folders = last.Folders[:min(len(last.Folders), maxPublishedFolders)]
	}
	for _, e := range x.entries {
		for _, p := range e.places {
			shared := *p
			shared.Locations, shared.Vars, shared.Found = nil, nil, ""
			shared.Obstacle, shared.Standing = c.obstacle(x, p), e.state
			if p.Loaded != nil {
				shared.Loaded = &load{Status: p.Loaded.Status, Time: p.Loaded.Time, Stale: c.outlived(p)}
			}
			out.Places = append(out.Places, &shared)
		}
		if r := x.receipt(e.Ref); r != nil {
			shared, err := c.share(ctx, e, r)
			if err != nil {
				return nil, err
			}
			out.Receipts = append(out.Receipts, shared)
		}
	}
	open := x.requestsWhere(func(r *Request) bool { return r.Open() && x.present(r.Ref) != nil })
	out.Requests = open[:min(len(open), maxPublishedRequests)]
	answered := x.transfersWhere(func(*Transfer) bool { return true })
	out.Transfers = answered[:min(len(answered), maxPublishedReceipts)]
	return encode(out), nil
}

func (c *Catalog) share(ctx context.Context, e *entry, r *receipt) (sharedReceipt, error) {
	shared := sharedReceipt{Receipt: *r}
	shared.Receipt.Run, shared.Receipt.Stale = "", c.staleness(e, r)
	if !r.Listed {
		return shared, nil
	}
	tools, err := c.receiptTools(ctx, r)
	for i := range tools {
		tools[i].Description = "" // the definition has it
		if tools[i].Definition = jsontext.Value(c.vault.RedactKnown(string(tools[i].Definition))); !tools[i].Definition.IsValid() {
			tools[i].Definition = encode(map[string]string{"name": c.vault.RedactKnown(tools[i].Name), "description": capability.Mask})
		}
	}
	shared.Tools = tools
	return shared, err
}

// transfersWhere returns the newest first.
func (s *state) transfersWhere(keep func(*Transfer) bool) []*Transfer {
	var transfers []*Transfer
	for _, t := range s.transfers {
		if keep(t) {
			transfers = append(transfers, t)
		}
	}
	slices.SortFunc(transfers, func(a, b *Transfer) int { return cmp.Or(b.Saved.Compare(a.Saved), cmp.Compare(a.ID, b.ID)) })
	return transfers
}

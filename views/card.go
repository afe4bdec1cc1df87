package views

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/relay"
	"interlock/internal/upstream"
	"interlock/internal/usage"
)

// filesShown is how many of a bundle's files a card lists until all are asked for.
const filesShown = 100

// versionsShown is how many digests of a script a card lists.
const versionsShown = 10

// CardPage is what a card shows.
type CardPage struct {
	catalog.Card
	Names    Names
	Moves    []catalog.Move // that brought it behind the endpoint
	Next     *catalog.Ref   // the next in the review queue
	AllFiles bool
	Usage    journal.Tally

	Given     []environment.Entry // with only this server as their recipient
	HasInline bool                // a secret is written into its configuration

	SignInRedirect string // where an authorization server sends the browser back to
}

func (p CardPage) path(part string, more ...string) string {
	return cardPath(p.Ref, part, append(more, "host", p.Host)...)
}

// present reports whether this is a server or a skill that some place has now.
func (p CardPage) present() bool { return p.Kind != capability.Shell && !p.Gone }

func (p CardPage) inAProvider() bool {
	return slices.ContainsFunc(p.Places, func(place catalog.Place) bool { return !place.Connected() })
}

// successor returns the digest that the name has now, or "".
func (p CardPage) successor() capability.Digest {
	if i := slices.IndexFunc(p.History, func(v catalog.Version) bool { return v.Present }); i >= 0 {
		return p.History[i].Digest
	}
	return ""
}

func (p CardPage) version(digest capability.Digest) string {
	return CardURL(catalog.Ref{Kind: p.Kind, Name: p.Name, Digest: digest})
}

// lastDecision is the answer to offer first, so that approving a change does not turn an Ask into an Allow.
func (p CardPage) lastDecision() policy.Decision {
	if p.WithAsk {
		return policy.Ask
	}
	return policy.Allow
}

func (p CardPage) files() []capability.File {
	if p.AllFiles {
		return p.Files
	}
	return p.Files[:min(len(p.Files), filesShown)]
}

// elsewhere reports whether a host is picked that does not have this version.
func (p CardPage) elsewhere() bool { return p.Host != "" && len(p.Places) == 0 }

func (p CardPage) warnings() []string {
	warnings := slices.Clone(p.Notices)
	for _, place := range p.Places {
		warnings = append(warnings, place.Warnings...)
	}
	if p.Receipt != nil {
		warnings = append(warnings, p.Receipt.Warnings...)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// withheld reports whether the endpoint keeps back a tool of an approved server.
func (p CardPage) withheld(tool catalog.CardTool) bool {
	return p.Served && !tool.Approved && (p.Approval != nil || p.Before != nil)
}

// noTestCall says why no tool has a test call, or is empty.
func (p CardPage) noTestCall(ctx context.Context) string {
	switch {
	case p.ServedOn() == "":
		return "Interlock calls only the servers that it serves."
	case p.offline(p.ServedOn()):
		return p.Names.host(p.ServedOn()) + " is offline."
	case p.Approval == nil:
		return "This version is not approved."
	}
	return whyNot(ctx, account.ManageAgent)
}

// testOn returns the id of the host on which a test call would be made, or "" if none can be.
func (p CardPage) testOn(ctx context.Context) string {
	if p.noTestCall(ctx) != "" {
		return ""
	}
	return p.ServedOn()
}

func (p CardPage) claimsRead() int {
	count := 0
	for _, tool := range p.Tools {
		if tool.ClaimsRead {
			count++
		}
	}
	return count
}

func (p CardPage) toolCost() string {
	tools := make([]relay.Tool, len(p.Tools))
	for i, tool := range p.Tools {
		tools[i].Tokens = relay.Tokens(tool.Size)
	}
	return contextCost(tools) + " of a model's context"
}

// UsageSlice is the part of the totals that the card shows.
func (p CardPage) UsageSlice() journal.Slice {
	if p.Digest == "" {
		return journal.Slice{Work: journal.Calls, Scope: journal.Scope{Kind: p.Kind, Name: p.Name, Host: p.Host}}
	}
	return journal.Slice{Work: journal.Calls, Scope: journal.Scope{Kind: p.Kind, Digest: p.Digest, Host: p.Host}}
}

func (p CardPage) usageURL() string {
	return UsageURL(usage.Query{Slice: p.UsageSlice(), By: journal.ByProject})
}

func (p CardPage) eventsURL() string {
	if p.Digest == "" {
		return Link("/events", "uses", p.Name, "host", p.Host)
	}
	return Link("/events", "digest", string(p.Digest), "host", p.Host)
}

// onPicked is " on NAME" while a host is picked.
func (p CardPage) onPicked() string {
	if p.Host == "" {
		return ""
	}
	return " on " + p.Names.host(p.Host)
}

// scriptVersions returns the digests under which a script was seen, the last used first. One is empty if the file could not be read.
func (p CardPage) scriptVersions() (digests []capability.Digest) {
	totals := slices.SortedFunc(slices.Values(p.Totals), func(a, b journal.Total) int { return b.LastUsed.Compare(a.LastUsed) })
	for _, total := range totals {
		if p.Category == policy.Scripts && len(digests) < versionsShown && !slices.Contains(digests, total.Digest) {
			digests = append(digests, total.Digest)
		}
	}
	return digests
}

// pairs spells a table's entries, in order.
func pairs(table map[string]string, separator string) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		lines = append(lines, key+separator+table[key])
	}
	return lines
}

func placeSource(place catalog.Place) string {
	if place.Line > 0 {
		return place.Source + ":" + strconv.Itoa(place.Line)
	}
	return place.Source
}

func (n Names) placeScope(place catalog.Place) string {
	scope := "All projects"
	if place.Folder != "" || place.Project != "" {
		scope = "Only in " + cmp.Or(n.project(place.Project), place.Folder)
	}
	if place.Plugin != "" {
		scope += " · from the plugin " + place.Plugin
	}
	return scope + " · on " + n.host(place.Host)
}

func findingTone(finding capability.Finding) Tone {
	switch finding {
	case capability.Yes:
		return Good
	case capability.No:
		return Neutral
	case capability.Stale:
		return Warn
	default:
		return Unsure
	}
}

func processTone(state upstream.State) Tone {
	switch state {
	case upstream.Running:
		return Good
	case upstream.Failed:
		return Bad
	default:
		return Neutral
	}
}

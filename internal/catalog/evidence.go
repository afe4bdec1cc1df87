package catalog

import (
	"fmt"
	"slices"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/provider"
)

// Evidence is the six observations of an identity on one host under one provider.
type Evidence struct {
	Host         string                   `json:"host"`
	Provider     capability.Provider      `json:"provider"`
	Observations []capability.Observation `json:"observations"` // in the order of capability.Stages
}

// witness gathers what one host and provider have to say.
type witness struct {
	host     string
	provider capability.Provider
	place    *place
	receipt  *receipt
	calls    int64
	lastUsed time.Time
}

func (c *Catalog) evidence(x *index, e *entry, totals []journal.Total) []Evidence {
	var witnesses []*witness
	type key struct {
		host     string
		provider capability.Provider
	}
	known := map[key]*witness{}
	at := func(host string, provider capability.Provider) *witness {
		if known[key{host, provider}] == nil {
			known[key{host, provider}] = &witness{host: host, provider: provider}
			witnesses = append(witnesses, known[key{host, provider}])
		}
		return known[key{host, provider}]
	}
	for _, p := range e.places {
		if w := at(p.Host, p.Provider); w.place == nil || w.place.Off != "" || c.lastLoaded(w.place, p) == p {
			w.place = p
		}
	}
	for _, host := range x.hosts() {
		if r := x.receipts[receiptKey{e.Ref, host}]; r != nil && e.Kind == capability.MCP && r.Layer != capability.LayerPolicy {
			at(host, capability.Interlock).receipt = r
		}
	}
	for _, total := range totals {
		if total.Calls == 0 {
			continue
		}
		// A provider that does not have the server reached it through the endpoint.
		if total.Provider == "" || e.connected() != nil && known[key{total.Host, total.Provider}] == nil {
			total.Provider = capability.Interlock
		}
		w := at(total.Host, total.Provider)
		if w.calls += total.Calls; total.LastUsed.After(w.lastUsed) {
			w.lastUsed = total.LastUsed
		}
	}
	var evidence []Evidence
	for _, w := range witnesses {
		if x.picked != "" && w.host != x.picked {
			continue
		}
		there := x.on(e, w.host)
		observations := []capability.Observation{w.discovered(), requested(e), approved(there), w.configured(), c.initialized(w, there), w.used()}
		if !c.online(w.host) {
			for _, o := range []*capability.Observation{&observations[3], &observations[4]} {
				o.Finding, o.Detail, o.Next = capability.Unknown, "The host is offline. Its last word was: "+string(o.Finding)+".", "Wait, or start Interlock there."
			}
		}
		for j := range observations {
			o := &observations[j]
			o.Stage, o.Host, o.Provider = capability.Stages[j], w.host, w.provider
		}
		evidence = append(evidence, Evidence{w.host, w.provider, observations})
	}
	return evidence
}

// on returns an identity as it stands on one host.
func (x *index) on(e *entry, host string) *entry {
	if len(x.others) == 0 {
		return e
	}
	there := &entry{Ref: e.Ref, request: e.request}
	for _, p := range e.places {
		if p.Host == host {
			there.places = append(there.places, p)
		}
	}
	x.judge(there)
	return there
}

func (w *witness) discovered() capability.Observation {
	switch {
	case w.place == nil:
		return capability.Observation{Finding: capability.No, Detail: "The latest scan did not find it here."}
	case w.place.Connected():
		return capability.Observation{Finding: capability.No, Detail: "It was added, not found by a scan."}
	}
	return capability.Observation{Finding: capability.Yes, Time: w.place.Since, Source: w.place.Source}
}

func requested(e *entry) capability.Observation {
	if e.request == nil {
		return capability.Observation{Finding: capability.No, Detail: "Nobody has asked for it."}
	}
	return capability.Observation{Finding: capability.Yes, Time: e.request.Time, Source: e.request.By, Detail: e.request.Reason}
}

func approved(e *entry) capability.Observation {
	o := capability.Observation{Finding: capability.Yes, Source: "the station's policy"}
	if e.before != nil {
		o.Time, o.Source = e.before.Time, e.before.By
	}
	switch {
	case e.state == StateRejected || e.state == StateDenied:
		return capability.Observation{Finding: capability.No, Source: "the station's policy", Detail: e.answer.Reason}
	case !e.pinned:
		return capability.Observation{Finding: capability.No, Detail: "No approval covers this digest."}
	case e.changed != "":
		o.Finding, o.Detail, o.Next = capability.Stale, e.changed, "Review the change."
	}
	return o
}

func (w *witness) configured() capability.Observation {
	if w.place == nil {
		return capability.Observation{Finding: capability.No, Detail: w.provider.Title() + " does not have it."}
	}
	o := capability.Observation{Finding: capability.Yes, Time: w.place.Since, Source: w.place.Source}
	switch {
	case w.place.Off != "":
		o.Finding, o.Detail = capability.No, w.place.Off
	case w.place.Waiting != "":
		o.Finding, o.Detail, o.Next = capability.Unknown, w.place.Waiting, "Open "+w.provider.Title()+" there, and answer its question."
	}
	return o
}

func (c *Catalog) initialized(w *witness, e *entry) capability.Observation {
	r := w.receipt
	switch {
	case w.provider != capability.Interlock:
		return c.byProvider(w.provider, w.place)
	case r == nil:
		return capability.Observation{Finding: capability.Unknown, Detail: "No start is on record.", Next: "Inspect it or, once it is approved, choose Check now."}
	}
	o := capability.Observation{Finding: capability.Yes, Time: r.Time, Source: "a check by " + r.By, Detail: r.Scope}
	if r.Live {
		o.Source = "its handshake"
	}
	if !r.Initialized {
		o.Finding, o.Detail = capability.No, string(r.Layer)+": "+r.Error
	}
	if stale := c.staleness(e, r); stale != "" {
		o.Finding, o.Detail, o.Next = capability.Stale, stale, "Choose Check now."
	}
	return o
}

func (w *witness) used() capability.Observation {
	if w.calls > 0 {
		return capability.Observation{Finding: capability.Yes, Time: w.lastUsed, Source: "the journal", Detail: fmt.Sprintf("Confirmed calls: %d.", w.calls)}
	}
	return capability.Observation{Finding: capability.Unknown, Detail: "No call was observed.", Next: firstCall(w.provider, w.place)}
}

// firstCall says how to get a call observed. p is nil where the provider does not have the capability.
func firstCall(who capability.Provider, p *place) string {
	switch {
	case p != nil && p.Connected():
		return "Make a test call."
	case slices.Contains(provider.Hooked(), who):
		return "Use it once in " + who.Title() + ", with Interlock's hooks connected."
	case p != nil && p.Server == nil:
		return "Look in " + who.Title() + " itself, which has no hooks to report a use."
	}
	return "Serve it through Interlock, then make a test call."
}

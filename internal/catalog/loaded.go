package catalog

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/provider"
)

// loadRenewal is how long a provider's word stands before the same word is stored again.
const loadRenewal = 10 * time.Minute

// load is what a provider said of one of its own servers as a Task's run began.
type load struct {
	Status provider.ServerStatus `json:"status"`
	Time   time.Time             `json:"time"`
	Run    string                `json:"run,omitzero"`   // of this host's Interlock
	Stale  bool                  `json:"stale,omitzero"` // as another host judges it
}

// Loaded records what the provider has just said of its servers. It leaves out a name
// that could mean several, and a server that is not as the latest scan found it.
func (r Resolver) Loaded(ctx context.Context, reports []provider.ServerReport) error {
	c, now := r.catalog, time.Now()
	return c.change(ctx, func(d *draft) error {
		for _, report := range reports {
			servers := r.lookup.Named(report.Name)
			// A run gives the endpoint's name to a server of its own.
			if len(servers) != 1 || report.Status.Words() == "" || report.Name == provider.EndpointName {
				continue
			}
			e := servers[0].Entry
			was := d.places[placeID(Place{
				Ref: Ref{Kind: e.Kind, Name: validText(e.Name)}, Host: c.store.Host, Provider: e.Provider, Scope: e.Scope, Source: e.Source, Folder: e.Project, Plugin: e.Plugin,
			})]
			if was == nil || was.Digest != e.Digest || was.Fingerprint != c.fingerprint(servers[0].Config) {
				continue
			}
			same := was.Loaded != nil && was.Loaded.Status == report.Status
			if same && !c.outlived(was) && now.Sub(was.Loaded.Time) < loadRenewal {
				continue
			}
			p := *was
			p.Loaded = &load{Status: report.Status, Time: now, Run: c.run}
			d.putPlace(ctx, &p)
			if !same {
				event := p.event(account.System, p.label()+": "+p.loadWords())
				event.Kind, event.Provider, event.Project = journal.KindObservation, p.Provider, p.Project
				d.events = append(d.events, event)
			}
		}
		return nil
	})
}

// outlived reports whether Interlock has restarted on a place's host since its load.
func (c *Catalog) outlived(p *place) bool {
	if p.Host != c.store.Host {
		return p.Loaded.Stale
	}
	return p.Loaded.Run != c.run
}

// lastLoaded returns the place with the newest load that is not stale, or nil.
func (c *Catalog) lastLoaded(places ...*place) (last *place) {
	for _, p := range places {
		if p.Loaded != nil && !c.outlived(p) && (last == nil || p.Loaded.Time.After(last.Loaded.Time)) {
			last = p
		}
	}
	return last
}

func (p *place) loadWords() string {
	return p.Provider.Title() + " " + p.Loaded.Status.Words() + " in a Task's run."
}

// loadObstacle is none if the provider connected to the server.
func (p *place) loadObstacle() Obstacle {
	switch p.Loaded.Status {
	case provider.ServerConnected:
		return Obstacle{}
	case provider.ServerNeedsSignIn:
		return Obstacle{Cause: Unset, Detail: p.loadWords(), Fix: "Sign in to it in " + p.Provider.Title() + " on that host, then send another message."}
	}
	return Obstacle{Cause: FailedStart, Detail: p.loadWords(), Fix: "Inspect it to see its own output, mend that, then send another message."}
}

// byProvider is the observation Initialized of a place that a provider loads itself.
func (c *Catalog) byProvider(who capability.Provider, p *place) capability.Observation {
	if p == nil || p.Loaded == nil {
		o := capability.Observation{Finding: capability.Unknown}
		o.Detail, o.Next = unreported(who, p != nil && p.Server != nil)
		return o
	}
	o := capability.Observation{Finding: capability.Yes, Time: p.Loaded.Time, Source: who.Title(), Detail: p.loadWords() + " That says nothing of another session."}
	if found := p.loadObstacle(); c.outlived(p) {
		o.Finding, o.Detail, o.Next = capability.Stale, p.loadWords()+" Interlock has restarted since.", "Send a message in a Task on that host."
	} else if found.Cause != "" {
		o.Finding, o.Detail, o.Next = capability.No, found.Detail, found.Fix
	}
	return o
}

// unreported says why nobody knows whether a provider has loaded something, and how to find out.
func unreported(who capability.Provider, server bool) (detail, next string) {
	if server && provider.ReportsServers(who) {
		return who.Title() + " reports its servers only in a Task's run.", "Send a message in a Task on that host, or look at its own list."
	}
	return who.Title() + " does not report this to Interlock.", "Look at its own list in " + who.Title() + "."
}

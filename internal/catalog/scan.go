package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/store"
	"interlock/store/db"
)

// maxScanEvents is how many identities one scan journals one by one.
const maxScanEvents = 20

// scan is a host's latest scan that found a difference.
type scan struct {
	Host     string             `json:"host"`
	Time     time.Time          `json:"time"`
	Problems []provider.Problem `json:"problems,omitempty"`
	// Folders are those that a joined host's providers know, outside every project. Only a person makes one a project.
	Folders []string `json:"folders,omitempty"`
}

// Refresh is Scan at a person's wish.
func (c *Catalog) Refresh(ctx context.Context, actor account.Actor, only ...Ref) error {
	if err := actor.Need(account.Read); err != nil {
		return err
	}
	_, err := c.Scan(ctx, only...)
	return err
}

// Scan brings the catalog up to date with this host's disk, and makes projects
// of the folders that the providers know. It starts nothing, and writes nothing
// if nothing differs. Given identities, it need look only at what has their names
// or competes for them. The findings hold secrets.
func (c *Catalog) Scan(ctx context.Context, only ...Ref) (provider.Findings, error) {
	if len(only) > 0 {
		if findings, done, err := c.scanFor(ctx, only); done || err != nil {
			return findings, err
		}
	}
	c.scans.whole.Lock()
	defer c.scans.whole.Unlock()
	overtaken := provider.Focus{}
	c.scans.Lock()
	c.scans.overtaken = overtaken
	c.scans.Unlock()
	dirs := c.projectFolders()
	findings := c.scanner.ScanKnown(dirs...)
	c.scans.Lock()
	defer c.scans.Unlock()
	c.scans.overtaken = nil
	return findings, c.takeIn(ctx, findings, dirs, func(kind capability.Kind, name string) bool { return !overtaken.Has(kind, name) })
}

// scanOrder keeps an older scan from replacing a newer one, without a scan for a few names waiting for the whole disk to be read.
type scanOrder struct {
	whole      sync.Mutex     // held for the whole of a whole scan
	sync.Mutex                // held for the whole of another, and while a whole one is recorded
	overtaken  provider.Focus // what was scanned since the whole scan began that is now reading; nil if none is
}

// inScan reports whether a scan speaks for a name.
type inScan func(kind capability.Kind, name string) bool

func (c *Catalog) projectFolders() (dirs []string) {
	view := c.settings.View()
	for i := range view.Projects {
		dirs = append(dirs, view.Folder(&view.Projects[i]))
	}
	return dirs
}

// takeIn stores what a scan of those project folders found.
func (c *Catalog) takeIn(ctx context.Context, findings provider.Findings, dirs []string, covers inScan) error {
	var unknown []string
	for _, folder := range findings.Folders {
		if folder.Path != c.machine.Home && !slices.Contains(dirs, folder.Path) {
			unknown = append(unknown, folder.Path)
		}
	}
	if len(unknown) > 0 {
		if _, err := c.settings.AdoptFolders(ctx, unknown); err != nil {
			return err
		}
	}
	err := c.change(ctx, func(d *draft) error {
		before := d.places
		c.record(ctx, d, c.store.Host, findings, covers)
		c.reidentify(ctx, d, covers)
		c.journalChanges(d, before)
		d.sealValues(ctx)
		return nil
	})
	if err != nil {
		return err
	}
	return c.copyPinned(ctx)
}

// record replaces what a host's providers have with the findings, as far as the scan covers it.
func (c *Catalog) record(ctx context.Context, d *draft, host string, findings provider.Findings, covers inScan) {
	view, projects, found := c.settings.View(), map[string]string{"": ""}, map[string]bool{}
	// placeOf returns nil for a place that is stored as it is.
	placeOf := func(e provider.Entry, details ...[]byte) *place {
		if _, known := projects[e.Project]; !known {
			if projects[e.Project] = ""; view.ProjectAt(e.Project) != nil {
				projects[e.Project] = view.ProjectAt(e.Project).ID
			}
		}
		p := &place{Place: Place{
			Ref: Ref{e.Kind, validText(e.Name), e.Digest}, Host: host, Provider: e.Provider, Scope: e.Scope, Source: e.Source, Line: e.Line,
			Folder: e.Project, Project: projects[e.Project], Plugin: e.Plugin, Off: e.Unused(), Waiting: e.Waiting,
			Except: e.Except, Warnings: e.Warnings, Description: e.Description, Version: e.Version,
		}}
		p.ID = placeID(p.Place)
		if found[p.ID] {
			return nil
		}
		found[p.ID], p.Found = true, c.vault.Fingerprint(append(details, encode(p.Place))...)
		if was := d.places[p.ID]; was != nil && was.Found == p.Found {
			return nil
		}
		return p
	}
	var fresh []*place
	for _, server := range findings.Servers {
		if !covers(server.Kind, server.Name) || c.isOwn(server) {
			continue
		}
		if p := placeOf(server.Entry, encode(server.Config), encode(server.Vars)); p != nil {
			c.setServer(p, server.Config)
			p.Programs, p.Locations = c.scanner.Hasher.Programs(server.Config, server.Site(c.machine))
			p.Vars, fresh = server.Vars, append(fresh, p)
		}
	}
	for _, skill := range findings.Skills {
		if !covers(skill.Kind, skill.Name) {
			continue
		}
		if p := placeOf(skill.Entry); p != nil {
			p.Metadata, fresh = slices.Clone(skill.Metadata), append(fresh, p)
		}
	}
	if len(fresh) > 0 {
		c.rememberPassedOver(findings.Servers, covers)
	}
	// Only now does the vault know every secret that a description could repeat.
	for _, p := range fresh {
		p.Description, p.Version = c.vault.RedactSource(p.Description), c.vault.RedactSource(p.Version)
		for i, field := range p.Metadata {
			p.Metadata[i].Value = c.vault.RedactSource(capability.MaskValue(field.Key, field.Value))
		}
		d.putPlace(ctx, p)
	}
	for id, p := range d.places {
		if p.Host == host && !p.Connected() && covers(p.Kind, p.Name) && !found[id] {
			d.deletePlace(ctx, id)
		}
	}
	c.recordScan(ctx, d, host, findings)
}

// rememberPassedOver teaches the vault the secrets of the servers that a scan does not store, which may be new to it.
func (c *Catalog) rememberPassedOver(servers []provider.Server, covers inScan) {
	for i := range servers {
		if server := &servers[i]; !covers(server.Kind, server.Name) {
			c.secrets(&place{Place: Place{Folder: server.Project}, Vars: server.Vars}, server.Config)
		}
	}
}

// recordScan notes the scan itself, if it found anything new.
func (c *Catalog) recordScan(ctx context.Context, d *draft, host string, findings provider.Findings) {
	view := c.settings.View()
	var folders []string
	for _, folder := range findings.Folders {
		if view.Adopted && folder.Path != c.machine.Home && view.ProjectAt(folder.Path) == nil {
			folders = append(folders, validText(folder.Path))
		}
	}
	if last := d.scans[host]; last == nil || len(d.writes) > 0 || !slices.Equal(last.Problems, findings.Problems) || !slices.Equal(last.Folders, folders) {
		s := &scan{host, time.Now(), findings.Problems, folders}
		d.scans = maps.Clone(d.scans)
		d.scans[host] = s
		d.write(func(tx *store.Tx) error { return tx.PutScan(ctx, db.PutScanParams{Host: host, Body: encode(s)}) })
	}
}

// reidentify gives each connected server that the scan covers the digest that its programs have now.
func (c *Catalog) reidentify(ctx context.Context, d *draft, covers inScan) {
	for _, p := range d.places {
		if !p.Connected() || p.Host != c.store.Host || !covers(p.Kind, p.Name) {
			continue
		}
		if server, err := c.configuration(p); err == nil && c.programsChanged(p, server) {
			next := *p
			c.identify(&next, server)
			d.putPlace(ctx, &next)
		}
	}
}

func (c *Catalog) identify(p *place, server capability.Server) {
	p.Programs, p.Locations = c.scanner.Hasher.Programs(server, c.site(p))
	p.Digest = server.Digest(p.Programs)
}

// journalChanges records the identities that a scan found new, changed or gone.
func (c *Catalog) journalChanges(d *draft, before map[string]*place) {
	told := map[Ref]bool{}
	tell := func(p *place, what string) {
		if !told[p.Ref] {
			if told[p.Ref] = true; len(told) <= maxScanEvents {
				event := p.event(account.System, what+" in "+p.Source)
				event.Kind, event.Provider, event.Project = journal.KindObservation, p.Provider, p.Project
				d.events = append(d.events, event)
			}
		}
	}
	if !d.ownPlaces {
		return
	}
	for id, p := range d.places {
		switch was := before[id]; {
		case was == nil:
			tell(p, "Discovered "+p.label())
		case was.Digest != p.Digest:
			tell(p, was.label()+" became "+p.label())
		case was.Fingerprint != p.Fingerprint:
			tell(p, "A secret of "+p.label()+" changed")
		}
	}
	for id, was := range before {
		if d.places[id] == nil {
			tell(was, was.label()+" is no longer")
		}
	}
	if len(told) > maxScanEvents {
		d.events = []journal.Event{{
			Area: journal.AreaCatalog, Kind: journal.KindObservation, Name: "Scan", Actor: account.System.Label(),
			Preview: fmt.Sprintf("%d identities are new, changed or gone", len(told)),
		}}
	}
}

func (x *index) ownProblems() []provider.Problem {
	if s := x.scans[x.host]; s != nil {
		return s.Problems
	}
	return nil
}

// problems returns this host's, and then those of the others under their names.
func (x *index) problems() []provider.Problem {
	problems := slices.Clone(x.ownProblems())
	for _, host := range x.hosts()[1:] {
		for _, problem := range x.others[host].Problems {
			problem.Source += " on " + x.hostName(host)
			problems = append(problems, problem)
		}
	}
	return problems
}

// hosts returns this host first.
func (x *index) hosts() []string {
	return append([]string{x.host}, slices.Sorted(maps.Keys(x.others))...)
}

package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// state is the stored catalog in memory. It is replaced whole, never changed.
type state struct {
	places    map[string]*place // this host's, by id
	scans     map[string]*scan  // by host
	approvals map[capability.Digest][]*approval
	receipts  map[receiptKey]*receipt
	requests  []*Request            // oldest first
	published map[string]*published // by each other host
	transfers map[string]*Transfer  // by id
	grouped   func() []entry        // this host's places
	gathered  func() []entry        // those of all hosts
	inClear   bool                  // a row has its server's values unencrypted
}

func (c *Catalog) loaded(ctx context.Context) (*state, error) {
	if s := c.state.Load(); s != nil {
		return s, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if s := c.state.Load(); s != nil {
		return s, nil
	}
	s := &state{places: map[string]*place{}, published: map[string]*published{}, transfers: map[string]*Transfer{}}
	loads := []func(context.Context, *state) error{c.loadPlaces, c.loadRequests, c.loadHosts}
	if front := c.front.Load(); front == nil {
		loads = append(loads, c.loadEvidence)
	} else { // nothing has changed since, and what Connected points at stays the same
		s.places, s.scans, s.approvals, s.receipts = maps.Clone(front.places), front.scans, front.approvals, front.receipts
		s.inClear = front.inClear
	}
	if err := s.load(ctx, loads...); err != nil {
		return nil, err
	}
	s.grouped, s.gathered = grouping(s.places, nil), grouping(s.places, s.published)
	c.state.Store(s)
	c.publish()
	if c.fleet != nil && len(s.published)+len(s.transfers) > 0 {
		c.follow()
	}
	return s, nil
}

// loadFront reads the part of the state that the endpoint needs, so that a first call does not wait for a large catalog.
func (c *Catalog) loadFront(ctx context.Context) error {
	c.loading.Lock()
	defer c.loading.Unlock()
	s := &state{places: map[string]*place{}}
	if err := s.load(ctx, c.loadConnected, c.loadEvidence); err != nil {
		return err
	}
	c.front.Store(s)
	c.publish()
	return nil
}

// serving returns a state that has at least this host's connected servers and their evidence, or nil before Load.
func (c *Catalog) serving() *state { return cmp.Or(c.state.Load(), c.front.Load()) }

func (s *state) load(ctx context.Context, loads ...func(context.Context, *state) error) error {
	for _, load := range loads {
		if err := load(ctx, s); err != nil {
			return fmt.Errorf("reading the catalog: %w", err)
		}
	}
	return nil
}

// loadConnected picks rows by their text, which costs far less than decoding them. One too many does no harm.
func (c *Catalog) loadConnected(ctx context.Context, s *state) error {
	rows, err := c.store.Read.ServerPlacesWith(ctx, `"provider":"`+string(capability.Interlock)+`"`)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = c.addPlace(s, db.PlacesRow(rows[i]))
	}
	return err
}

func (c *Catalog) loadPlaces(ctx context.Context, s *state) error {
	rows, err := c.store.Read.Places(ctx)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = c.addPlace(s, rows[i])
	}
	return err
}

func (c *Catalog) addPlace(s *state, row db.PlacesRow) error {
	p := &place{sealed: row.Sealed, secrets: row.Secrets}
	err := json.Unmarshal(row.Body, p)
	if err == nil && s.places[p.ID] == nil {
		s.open(p, c.vault)
		s.places[p.ID], p.text = p, p.searchText()
	}
	return err
}

func (c *Catalog) loadEvidence(ctx context.Context, s *state) error {
	s.scans, s.approvals, s.receipts = map[string]*scan{}, map[capability.Digest][]*approval{}, map[receiptKey]*receipt{}
	scans, err := decodeAll[scan](c.store.Read.Scans(ctx))
	if err != nil {
		return err
	}
	for _, each := range scans {
		s.scans[each.Host] = each
	}
	approvals, err := decodeAll[approval](c.store.Read.Approvals(ctx))
	if err != nil {
		return err
	}
	for _, each := range approvals {
		s.approvals[each.Digest] = append(s.approvals[each.Digest], each)
	}
	receipts, err := decodeAll[receipt](c.store.Read.Receipts(ctx))
	if err != nil {
		return err
	}
	for _, each := range receipts {
		s.receipts[each.key()] = each
	}
	return nil
}

func (c *Catalog) loadRequests(ctx context.Context, s *state) error {
	rows, err := c.store.Read.Requests(ctx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		var request Request
		if err := json.Unmarshal(row.Body, &request); err != nil {
			return err
		}
		request.ID = row.ID
		s.requests = append(s.requests, &request)
	}
	return nil
}

// draft is a change in the making: the next state, and the writes that store it.
// Whoever changes one of the state's maps clones it first.
type draft struct {
	state
	vault  *vault.Vault
	writes []func(*store.Tx) error
	events []journal.Event
	// commit, if set, stores the draft in place of a plain write.
	commit func(write func(*store.Tx) error) error

	ownPlaces, ownReceipts bool // those maps are the draft's own
	otherPlaces            bool // what a host has published differs
}

func (d *draft) write(f func(*store.Tx) error) { d.writes = append(d.writes, f) }

// change lets edit draft a change, stores it and makes it current. Changes run one at a time.
func (c *Catalog) change(ctx context.Context, edit func(*draft) error) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	present, err := c.loaded(ctx)
	if err != nil {
		return err
	}
	d := &draft{state: *present, vault: c.vault}
	if err := edit(d); err != nil || len(d.writes) == 0 && d.commit == nil {
		return err
	}
	if d.ownPlaces {
		d.grouped = grouping(d.places, nil)
	}
	if d.ownPlaces || d.otherPlaces {
		d.gathered = grouping(d.places, d.published)
	}
	if d.commit == nil {
		d.commit = func(write func(*store.Tx) error) error { return c.store.Write(ctx, write) }
	}
	err = d.commit(func(tx *store.Tx) error {
		for _, write := range d.writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		for _, event := range d.events {
			if err := c.journal.Add(tx, event); err != nil {
				return err
			}
		}
		// Before the settings' subscribers run, so that none sees a rule without its copy.
		tx.Then(func(committed bool) {
			if committed {
				next := d.state
				c.state.Store(&next)
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	c.publish()
	c.store.Signal(store.TopicCatalog)
	return nil
}

func (d *draft) editPlaces() map[string]*place {
	if !d.ownPlaces {
		d.places, d.ownPlaces = maps.Clone(d.places), true
	}
	return d.places
}

func (d *draft) editReceipts() map[receiptKey]*receipt {
	if !d.ownReceipts {
		d.receipts, d.ownReceipts = maps.Clone(d.receipts), true
	}
	return d.receipts
}

// everyPlace yields this host's places, and those that the others have published.
func (s *state) everyPlace(yield func(*place) bool) {
	for _, p := range s.places {
		if !yield(p) {
			return
		}
	}
	for _, host := range s.published {
		for _, p := range host.Places {
			if !yield(p) {
				return
			}
		}
	}
}

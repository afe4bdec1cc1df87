package catalog

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/provider"
	"interlock/store"
	"interlock/store/db"
)

// Move is a server that was moved from a provider's settings to behind the
// endpoint, and can be moved back.
type Move struct {
	ID int64 `json:"id"`
	Ref
	Provider capability.Provider `json:"provider"`
	Source   string              `json:"source"` // the file that had it
	By       string              `json:"by"`
	Time     time.Time           `json:"time"`
}

// move is a Move with what undoing it needs to know of the others. Its files are stored sealed.
type move struct {
	Move
	Endpoint   provider.Spot `json:"endpoint"`
	Added      bool          `json:"added"`      // the provider has the endpoint's entry only because of moves
	Registered bool          `json:"registered"` // the endpoint has the server only because of moves
}

func (m *move) sealLabel() string { return "move " + strconv.FormatInt(m.ID, 10) }

// Undone is a move that was undone.
type Undone struct {
	Move
	Exact bool `json:"exact"` // every file has its former bytes; otherwise later changes to it were kept
}

// Serve moves the server at a place behind the endpoint, as the preview whose Seen
// is given showed. It starts nothing and approves nothing. The backup is stored
// before any file changes, so that a crash loses no configuration.
func (c *Catalog) Serve(ctx context.Context, actor account.Actor, placeID, seen string) (Move, error) {
	c.moving.Lock()
	defer c.moving.Unlock()
	s, err := c.planServe(ctx, actor, placeID)
	if err != nil {
		return Move{}, err
	}
	if s.Seen != seen {
		return Move{}, fault.New(fault.Conflict, "%s or its file has changed since the preview. Nothing was moved: look at the preview again.", s.Name)
	}
	if s.server.NeedsBridge() {
		if err := c.program.KeepProgram(); err != nil {
			return Move{}, err
		}
	}
	others, err := c.moves(ctx)
	if err != nil {
		return Move{}, err
	}
	now := time.Now()
	m := &move{Move: Move{now.UnixMicro(), s.Ref, s.Place.Provider, s.Place.Source, actor.Label(), now}, Endpoint: s.move.Endpoint}
	m.Added = s.move.Added || slices.ContainsFunc(others, func(o *move) bool { return o.Added && o.Endpoint.Equal(m.Endpoint) })
	s.move.Added, s.limit.Move = m.Added, m.ID
	ctx = context.WithoutCancel(ctx)
	err = c.change(ctx, func(d *draft) error {
		m.Registered = d.places[s.place.ID] == nil || slices.ContainsFunc(others, func(o *move) bool { return o.Registered && o.Name == m.Name })
		fresh := *s.place
		fresh.Loaded = nil
		registered, err := c.register(ctx, d, actor, newPins(c.settings.View().Policy), &fresh, s.newServer())
		if err != nil {
			return err
		}
		limited := *registered
		limited.Limits = append(slices.Clone(limited.Limits), s.limit)
		d.putPlace(ctx, &limited)
		row := db.AddMoveParams{ID: m.ID, Body: encode(m), Sealed: c.vault.Seal(m.sealLabel(), encode(s.move))}
		d.write(func(tx *store.Tx) error { return tx.AddMove(ctx, row) })
		d.events = append(d.events, m.event(actor, "Moved "+m.label()+" from "+m.Source+" to behind the endpoint"))
		return nil
	})
	if err != nil {
		return Move{}, err
	}
	if err := configfile.ApplyAll(s.move.Plans...); err != nil {
		return Move{}, errors.Join(err, c.forgetMove(ctx, actor, m, others, "Could not edit the file, so "+m.label()+" stays in "+m.Source))
	}
	_, err = c.Scan(ctx, m.Ref)
	return m.Move, err
}

// UndoServe puts a moved server back into its provider's settings.
func (c *Catalog) UndoServe(ctx context.Context, actor account.Actor, id int64) (Undone, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Undone{}, err
	}
	c.moving.Lock()
	defer c.moving.Unlock()
	u, err := c.planUndo(ctx, id)
	if err != nil {
		return Undone{}, err
	}
	if err := configfile.ApplyAll(u.plans...); err != nil {
		return Undone{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.forgetMove(ctx, actor, u.move, u.others, "Moved "+u.label()+" back to "+u.Source); err != nil {
		return Undone{}, err
	}
	_, err = c.Scan(ctx, u.Ref)
	return Undone{u.Move, u.exact}, err
}

// undo is what undoing a move would do.
type undo struct {
	*move
	others []*move
	plans  []configfile.Plan
	exact  bool
}

func (c *Catalog) planUndo(ctx context.Context, id int64) (undo, error) {
	others, err := c.moves(ctx)
	if err != nil {
		return undo{}, err
	}
	i := slices.IndexFunc(others, func(m *move) bool { return m.ID == id })
	if i < 0 {
		return undo{}, fault.New(fault.NotFound, "There is no such move. It may have been undone already.")
	}
	m := others[i]
	others = slices.Delete(others, i, i+1)
	sealed, err := c.store.Read.MoveBackup(ctx, id)
	if err != nil {
		return undo{}, err
	}
	files, err := unseal[provider.Move](c.vault, m.sealLabel(), sealed)
	if err != nil {
		return undo{}, err
	}
	plans, exact, err := files.PlanUndo(slices.ContainsFunc(others, func(o *move) bool { return o.Endpoint.Equal(m.Endpoint) }))
	return undo{m, others, plans, exact}, err
}

// MoveIsIntact reports whether undoing a move now would give every file its former bytes.
func (c *Catalog) MoveIsIntact(ctx context.Context, id int64) bool {
	u, err := c.planUndo(ctx, id)
	return err == nil && u.exact
}

// forgetMove drops the backup, and takes the server from behind the endpoint unless
// another move or a person put it there too.
func (c *Catalog) forgetMove(ctx context.Context, actor account.Actor, m *move, others []*move, summary string) error {
	return c.change(ctx, func(d *draft) error {
		if p := d.places[c.connectedID(m.Name)]; p != nil {
			rest := *p
			rest.Limits = slices.DeleteFunc(slices.Clone(p.Limits), func(l toolLimit) bool { return l.Move == m.ID })
			switch moved := len(rest.Limits) < len(p.Limits); {
			case moved && m.Registered && !slices.ContainsFunc(others, func(o *move) bool { return o.Name == m.Name }):
				d.deletePlace(ctx, p.ID)
			case moved:
				d.putPlace(ctx, &rest)
			}
		}
		d.write(func(tx *store.Tx) error { return tx.DeleteMove(ctx, m.ID) })
		d.events = append(d.events, m.event(actor, summary))
		return nil
	})
}

// Moves lists the moves of the servers with a name, or of all if it is empty, oldest first.
func (c *Catalog) Moves(ctx context.Context, actor account.Actor, name string) ([]Move, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	all, err := c.moves(ctx)
	if err != nil {
		return nil, err
	}
	var moves []Move
	for _, m := range all {
		if name == "" || m.Name == name {
			moves = append(moves, m.Move)
		}
	}
	return moves, nil
}

func (c *Catalog) moves(ctx context.Context) ([]*move, error) {
	return decodeAll[move](c.store.Read.Moves(ctx))
}

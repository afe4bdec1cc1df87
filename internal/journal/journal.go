package journal

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/clip"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// How much text a row keeps, in bytes.
const (
	MaxPreview = 4 << 10
	maxText    = 1 << 10
	maxLabel   = 256
)

// MaxUses is how many capabilities, or targets, a row names at most.
const MaxUses = 32

// Journal appends to and reads one store's journal. It is safe for concurrent use.
type Journal struct {
	store *store.Store
	vault *vault.Vault
	head  *head // nil until read; touched only inside writes
	run   int64 // how often head was read

	follower follower
	derivers []func(*store.Tx, []Fact) error
	census   Census
	variety  variety

	verifying sync.Mutex
	expiring  sync.Mutex
	due       atomic.Bool
	holders   []func(context.Context) (Held, error)
}

// head is the last row: of the table for id, of this host for the rest.
type head struct {
	id, seq int64
	chain   []byte
}

// New returns the journal of s. Close it before the store.
func New(s *store.Store, v *vault.Vault) *Journal {
	return &Journal{store: s, vault: v}
}

// Host returns the id of the host whose rows this journal appends.
func (j *Journal) Host() string { return j.store.Host }

// Add appends the event as part of a write, so that a change commits with its record.
func (j *Journal) Add(tx *store.Tx, event Event) error {
	entry, body, err := j.prepare(event)
	if err != nil {
		return err
	}
	return j.append(tx, row{entry: entry}, body)
}

// Append writes the event by itself, and returns once it is synced.
func (j *Journal) Append(ctx context.Context, event Event) (*Entry, error) {
	entry, body, err := j.prepare(event)
	if err != nil {
		return nil, err
	}
	return entry, j.store.WriteOne(ctx, func(tx *store.Tx) error { return j.append(tx, row{entry: entry}, body) })
}

// Describe gives the event the preview, size and hash of an action's arguments.
func (j *Journal) Describe(event *Event, arguments []byte) {
	event.Preview = j.vault.Preview(arguments, MaxPreview)
	event.Size = len(arguments)
	event.Hash = j.vault.Fingerprint(arguments)
}

func (j *Journal) prepare(e Event) (*Entry, []byte, error) {
	if e.Hash == "" {
		e.Preview = j.clean(e.Preview, MaxPreview)
	}
	e.bound(j.clean)
	entry := &Entry{Host: j.store.Host, Time: now(), Event: e}
	body, err := json.Marshal(&entry.Event)
	return entry, body, err
}

// bound passes each text of the event, but for its preview, through shorten.
func (e *Event) bound(shorten func(text string, limit int) string) {
	e.Name, e.Reason, e.Dir = shorten(e.Name, maxLabel), shorten(e.Reason, maxText), shorten(e.Dir, maxText)
	e.Actor, e.Client, e.Tool = shorten(e.Actor, maxLabel), shorten(e.Client, maxLabel), shorten(e.Tool, maxLabel)
	e.Session, e.Key = shorten(e.Session, maxLabel), clip.Bytes(e.Key, maxLabel)
	e.Uses = slices.Clone(e.Uses[:min(len(e.Uses), MaxUses)])
	for i := range e.Uses {
		e.Uses[i].Name = shorten(e.Uses[i].Name, maxLabel)
	}
	e.Targets = slices.Clone(e.Targets[:min(len(e.Targets), MaxUses)])
	for i, target := range e.Targets {
		e.Targets[i] = shorten(target, maxLabel)
	}
}

func (j *Journal) clean(text string, limit int) string {
	if len(text) <= limit {
		return clip.Bytes(j.vault.Redact(text), limit)
	}
	return j.vault.Preview([]byte(text), limit)
}

// now has the precision that a row keeps.
func now() time.Time { return time.UnixMicro(time.Now().UnixMicro()) }

// row is an event, or the outcome of one.
type row struct {
	id      int64
	size    int64     // about what it takes in the database
	entry   *Entry    // nil for an outcome whose action has expired
	outcome *Outcome  // nil if the row is the entry itself
	ended   time.Time // the time of an outcome
	admit   Admit     // nil if nothing can stop it
}

// sizeOf counts a row's other columns and its share of the index at a flat rate.
func sizeOf(body string) int64 { return int64(len(body)) + 112 }

func valid(n int64) sql.NullInt64 { return sql.NullInt64{Int64: n, Valid: true} }

// append inserts the row after the remembered head. If another process has
// appended meanwhile, the id is taken, and the head is read again.
func (j *Journal) append(tx *store.Tx, r row, body []byte) error {
	insert := db.AppendRowParams{Host: j.store.Host, Time: r.entry.Time.UnixMicro(), Body: string(body)}
	if r.outcome != nil {
		insert.Time, insert.Action = r.ended.UnixMicro(), valid(r.entry.Seq)
		if r.entry.ID != r.entry.Seq {
			insert.ActionID = valid(r.entry.ID)
		}
	}
	for {
		last, err := j.readHead(tx)
		if err != nil {
			return err
		}
		if r.admit != nil {
			j.head = last
			if admitted, err := r.admit(j.run); err != nil || !admitted {
				return err
			}
		}
		insert.ID, insert.Seq = last.id+1, last.seq+1
		insert.Chain = link(last.chain, hash(db.Journal(insert)))
		j.head = nil
		if err := tx.AppendRow(context.Background(), insert); err == nil {
			break
		} else if !store.IsDuplicate(err) {
			return err
		}
	}
	j.head = &head{insert.ID, insert.Seq, insert.Chain}
	if insert.ID%turnRows == 0 {
		j.due.Store(true)
	}
	if r.id, r.size = insert.ID, sizeOf(insert.Body); r.outcome == nil {
		r.entry.ID, r.entry.Seq = insert.ID, insert.Seq
	}
	tx.Then(func(committed bool) {
		if committed {
			j.appended(r)
		} else {
			j.head = nil
		}
	})
	return nil
}

func (j *Journal) readHead(tx *store.Tx) (*head, error) {
	if j.head != nil {
		return j.head, nil
	}
	j.run++
	return j.storedHead(context.Background(), tx.Queries)
}

// storedHead relies on two things: the table's last row never expires, and an import
// notes this host's head.
func (j *Journal) storedHead(ctx context.Context, q *db.Queries) (*head, error) {
	last, err := q.LastRow(ctx)
	if err != nil || last.Host == j.store.Host {
		return &head{last.ID, last.Seq, last.Chain}, unlessAbsent(err)
	}
	own, err := q.JournalHead(ctx, j.store.Host)
	return &head{last.ID, own.Seq, own.Chain}, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

package journal

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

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
	e.Name, e.Reason, e.Dir = j.clean(e.Name, maxLabel), j.clean(e.Reason, maxText), j.clean(e.Dir, maxText)
	e.Actor, e.Client, e.Tool = j.clean(e.Actor, maxLabel), j.clean(e.Client, maxLabel), j.clean(e.Tool, maxLabel)
	e.Session, e.Key = j.clean(e.Session, maxLabel), cut(e.Key, maxLabel)
	e.Uses = slices.Clone(e.Uses[:min(len(e.Uses), MaxUses)])
	for i := range e.Uses {
		e.Uses[i].Name = j.clean(e.Uses[i].Name, maxLabel)
	}
	e.Targets = slices.Clone(e.Targets[:min(len(e.Targets), MaxUses)])
	for i, target := range e.Targets {
		e.Targets[i] = j.clean(target, maxLabel)
	}
	entry := &Entry{Host: j.store.Host, Time: now(), Event: e}
	body, err := json.Marshal(&entry.Event)
	return entry, body, err
}

func (j *Journal) clean(text string, limit int) string {
	if len(text) <= limit {
		return cut(j.vault.Redact(text), limit)
	}
	return j.vault.Preview([]byte(text), limit)
}

func cut(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// now has the precision that a row keeps.
func now() time.Time { return time.UnixMicro(time.Now().UnixMicro()) }

// row is an event, or the outcome of one.
type row struct {
	id      int64
	entry   *Entry
	outcome *Outcome // nil if the row is the entry itself
	admit   Admit    // nil if nothing can stop it
}

// append inserts the row after the remembered head. If another process has
// appended meanwhile, the id is taken, and the head is read again.
func (j *Journal) append(tx *store.Tx, r row, body []byte) error {
	insert := db.AppendRowParams{Host: j.store.Host, Time: r.entry.Time.UnixMicro(), Body: string(body)}
	if r.outcome != nil {
		insert.Time, insert.Action = now().UnixMicro(), sql.NullInt64{Int64: r.entry.Seq, Valid: true}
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
		insert.Chain = link(last.chain, db.Journal(insert))
		j.head = nil
		if err := tx.AppendRow(context.Background(), insert); err == nil {
			break
		} else if !store.IsDuplicate(err) {
			return err
		}
	}
	j.head = &head{insert.ID, insert.Seq, insert.Chain}
	if r.id = insert.ID; r.outcome == nil {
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
	// The id is read first: if a row arrives between the two reads, the id is taken.
	id, err := tx.LastRowID(context.Background())
	if err != nil {
		return nil, err
	}
	last, err := tx.LastRowOfHost(context.Background(), j.store.Host)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	return &head{id, last.Seq, last.Chain}, nil
}

// link returns a row's chain value. The row is hashed apart from its predecessor,
// so that a chain can still be checked across a row of which only the hash is kept.
func link(previous []byte, r db.Journal) []byte {
	content := make([]byte, 0, 1<<10) // on the stack, and enough for most rows
	for _, n := range [...]int64{r.Seq, r.Time, r.Action.Int64, int64(len(r.Host))} {
		content = binary.BigEndian.AppendUint64(content, uint64(n))
	}
	own := sha256.Sum256(append(append(content, r.Host...), r.Body...))
	chain := sha256.Sum256(append(append(content[:0], previous...), own[:]...))
	return chain[:]
}

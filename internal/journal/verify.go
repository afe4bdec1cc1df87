package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"interlock/internal/fault"
	"interlock/store/db"
)

// maxProblems is how many problems a check lists.
const maxProblems = 20

// Check is what verifying the journal found.
type Check struct {
	Hosts    []HostCheck `json:"hosts"`
	Expired  time.Time   `json:"expired,omitzero"` // the time of the newest event that has expired
	Problems []string    `json:"problems"`         // the first of them; with none, the journal is intact
}

// HostCheck is one host's part of a Check.
type HostCheck struct {
	Host    string `json:"host"`
	Rows    int64  `json:"rows"`
	Expired int64  `json:"expired"`
	Mark    string `json:"mark"` // to keep elsewhere, and give to a later check
}

// Verify reads the whole journal as it is at one moment. It checks each host's chain, the
// marks of earlier checks, and the index and the totals against the rows.
func (j *Journal) Verify(ctx context.Context, marks []string) (Check, error) {
	if !j.verifying.TryLock() {
		return Check{}, fault.New(fault.Conflict, "The journal is being verified already. Try again when that has ended.")
	}
	defer j.verifying.Unlock()
	v := verifier{own: j.store.Host, trails: map[string]*trail{}}
	for _, text := range marks {
		m, err := parseMark(text)
		if err != nil {
			return Check{}, err
		}
		t := v.trail(m.host)
		t.marks = append(t.marks, m)
	}
	j.flushToRead(ctx)
	err := j.store.AtOneMoment(ctx, func(q *db.Queries) error {
		v.read = q
		return v.run(ctx)
	})
	return v.Check, err
}

type verifier struct {
	Check
	read   *db.Queries
	own    string
	trails map[string]*trail
}

// trail is how far one host's chain has been followed.
type trail struct {
	HostCheck
	seq     int64
	chain   []byte
	lasting [sha256.Size]byte
	marks   []mark // not yet reached
}

func (v *verifier) trail(host string) *trail {
	if v.trails[host] == nil {
		v.trails[host] = &trail{HostCheck: HostCheck{Host: host}}
	}
	return v.trails[host]
}

func (v *verifier) problem(format string, args ...any) {
	if len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

func (v *verifier) run(ctx context.Context) error {
	progress, err := v.read.JournalProgress(ctx)
	if err != nil {
		return err
	}
	v.Expired = optionalTime(progress.Expired)
	derived, last := newAudit(), int64(0)
	for {
		stored, err := v.read.RowsAfter(ctx, db.RowsAfterParams{ID: last, Limit: catchUpRows})
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			break
		}
		indexed, entries := make([]row, 0, len(stored)), map[int64]*Entry{}
		for _, each := range stored {
			r, err := decodeRow(ctx, v.read, each, entries)
			if err != nil {
				r.entry = nil
				v.problem("Row %d of host %s cannot be read.", each.Seq, each.Host)
			}
			if err := v.follow(ctx, each, r); err != nil {
				return err
			}
			if last = each.ID; last <= progress.ID && r.entry != nil {
				indexed = append(indexed, r)
			}
		}
		derived.expect(indexed)
	}
	if last < progress.ID {
		v.problem("The newest %d rows are missing.", progress.ID-last)
	}
	if err := v.end(ctx); err != nil {
		return err
	}
	return derived.compare(ctx, v.read, progress, v.problem)
}

// follow takes a host's trail to its next row.
func (v *verifier) follow(ctx context.Context, stored db.Journal, r row) error {
	t, own := v.trail(stored.Host), hash(stored)
	if stored.Seq > t.seq+1 {
		if err := v.cross(ctx, t); err != nil {
			return err
		}
	}
	switch {
	case stored.Seq > t.seq+1:
		v.problem("Rows %d to %d of host %s are missing.", t.seq+1, stored.Seq-1, t.Host)
	case stored.Seq <= t.seq:
		v.problem("Row %d of host %s is out of order.", stored.Seq, t.Host)
	case !bytes.Equal(stored.Chain, link(t.chain, own)) || stored.Received.Valid == (t.Host == v.own):
		v.problem("Row %d of host %s was changed, or the one before it was.", stored.Seq, t.Host)
	case r.outcome != nil && r.entry != nil && (r.entry.Host != t.Host || r.entry.Seq != stored.Action.Int64):
		v.problem("Row %d of host %s was made the outcome of another call.", stored.Seq, t.Host)
	}
	if r.outcome == nil && r.entry != nil && !r.entry.expires() {
		t.lasting = [sha256.Size]byte(link(t.lasting[:], own))
	}
	t.Rows++
	v.reach(t, stored.Seq, stored.Chain)
	return nil
}

// cross takes a trail over the run of expired rows that comes next, if one does.
func (v *verifier) cross(ctx context.Context, t *trail) error {
	gap, found, err := gapAt(ctx, v.read, t.Host, t.seq+1)
	if !found {
		return err
	}
	if gap.FirstSeq != t.seq+1 || len(gap.FirstHash) != sha256.Size || !bytes.Equal(gap.FirstChain, link(t.chain, [sha256.Size]byte(gap.FirstHash))) {
		v.problem("The expired rows %d to %d of host %s do not follow from the row before them.", gap.FirstSeq, gap.LastSeq, t.Host)
	}
	t.Expired += gap.LastSeq - t.seq
	v.reach(t, gap.LastSeq, gap.LastChain)
	return nil
}

// reach moves a trail on, and checks the marks that it passes.
func (v *verifier) reach(t *trail, seq int64, chain []byte) {
	t.seq, t.chain = seq, chain
	t.marks = slices.DeleteFunc(t.marks, func(m mark) bool {
		if m.seq > seq {
			return false
		}
		if here := t.mark(); m.lasting != here.lasting || m.seq == seq && m.chain != here.chain {
			v.problem("Host %s's rows up to %d are not those that the mark was made of.", t.Host, m.seq)
		}
		return true
	})
}

func (t *trail) mark() mark {
	return mark{t.Host, t.seq, hex.EncodeToString(t.chain[:min(len(t.chain), markBytes)]), hex.EncodeToString(t.lasting[:markBytes])}
}

// end checks that each trail goes as far as it is known to have gone.
func (v *verifier) end(ctx context.Context) error {
	stored, err := v.read.JournalHeads(ctx)
	if err != nil {
		return err
	}
	heads := map[string]db.JournalHead{}
	for _, head := range stored {
		heads[v.trail(head.Host).Host] = head
	}
	for _, host := range slices.Sorted(maps.Keys(v.trails)) {
		t, head := v.trails[host], heads[host]
		if err := v.cross(ctx, t); err != nil {
			return err
		}
		if t.seq < head.Seq {
			v.problem("Rows %d to %d of host %s are missing.", t.seq+1, head.Seq, host)
		} else if host != v.own && (t.seq > head.Seq || !bytes.Equal(t.chain, head.Chain)) {
			v.problem("Host %s's rows do not end with the last one that it sent.", host)
		}
		for _, m := range t.marks {
			v.problem("Host %s's rows end at %d, but a mark was made at %d.", host, t.seq, m.seq)
		}
		if t.seq > 0 {
			t.Mark = t.mark().String()
			v.Hosts = append(v.Hosts, t.HostCheck)
		}
	}
	return nil
}

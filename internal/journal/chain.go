package journal

import (
	"context"
	"crypto/sha256"
	"encoding/binary"

	"interlock/store"
	"interlock/store/db"
)

// hash covers what a row says, which is the same in every database that has it.
func hash(r db.Journal) [sha256.Size]byte {
	content := make([]byte, 0, 1<<10) // on the stack, and enough for most rows
	for _, n := range [...]int64{r.Seq, r.Time, r.Action.Int64, int64(len(r.Host))} {
		content = binary.BigEndian.AppendUint64(content, uint64(n))
	}
	return sha256.Sum256(append(append(content, r.Host...), r.Body...))
}

// link returns a row's chain value. The row is hashed apart from its predecessor,
// so that a chain can still be checked across a row of which only the hash is kept.
func link(previous []byte, own [sha256.Size]byte) []byte {
	chain := sha256.Sum256(append(append(make([]byte, 0, 2*sha256.Size), previous...), own[:]...))
	return chain[:]
}

// gapOf is what remains of a row once it has expired.
func gapOf(r db.Journal) db.JournalGap {
	own := hash(r)
	return db.JournalGap{Host: r.Host, FirstSeq: r.Seq, LastSeq: r.Seq, FirstHash: own[:], FirstChain: r.Chain, LastChain: r.Chain}
}

// gapAt returns the run of expired rows that has the host's row seq, if there is one.
func gapAt(ctx context.Context, q *db.Queries, host string, seq int64) (db.JournalGap, bool, error) {
	gap, err := q.GapUpTo(ctx, db.GapUpToParams{Host: host, FirstSeq: seq})
	return gap, err == nil && gap.LastSeq >= seq, unlessAbsent(err)
}

// addGap saves a run of expired rows, as one with the runs that it touches.
func addGap(ctx context.Context, tx *store.Tx, gap db.JournalGap) error {
	next, err := tx.TakeGap(ctx, db.TakeGapParams{Host: gap.Host, FirstSeq: gap.LastSeq + 1})
	if err == nil {
		gap.LastSeq, gap.LastChain = next.LastSeq, next.LastChain
	} else if unlessAbsent(err) != nil {
		return err
	}
	previous, found, err := gapAt(ctx, tx.Queries, gap.Host, gap.FirstSeq-1)
	if err != nil {
		return err
	}
	if found {
		gap.FirstSeq, gap.FirstHash, gap.FirstChain = previous.FirstSeq, previous.FirstHash, previous.FirstChain
	}
	return tx.PutGap(ctx, db.PutGapParams(gap))
}

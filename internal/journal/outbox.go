package journal

import (
	"context"
	"fmt"

	"interlock/store/db"
)

// What travels between hosts at once.
const (
	MaxImport = 512       // rows
	maxBatch  = 512 << 10 // bytes of bodies, after which no row is added
	maxBody   = 256 << 10 // more than the longest event takes
)

// Row is a row as it travels between hosts, or stands for a run of expired ones.
type Row struct {
	Seq     int64  `json:"seq"`
	Through int64  `json:"through,omitzero"` // the last of a run; the row then has only its Chain
	Time    int64  `json:"time,omitzero"`    // Unix microseconds
	Action  int64  `json:"action,omitzero"`  // of an outcome, the Seq of its action
	Body    string `json:"body,omitzero"`
	Chain   []byte `json:"chain"`
}

// Last is the last sequence number that the row accounts for.
func (r Row) Last() int64 { return max(r.Seq, r.Through) }

// LastSeq returns the sequence number of this host's last row.
func (j *Journal) LastSeq(ctx context.Context) (int64, error) {
	last, err := j.storedHead(ctx, j.store.Read)
	return last.seq, err
}

// Rows returns this host's rows after that sequence number, for another's [Journal.Import].
// It returns none only at the end, and at most limit or MaxImport.
func (j *Journal) Rows(ctx context.Context, after int64, limit int) ([]Row, error) {
	limit = min(max(limit, 1), MaxImport)
	last, err := j.LastSeq(ctx)
	if err != nil || after >= last {
		return nil, err
	}
	stored, err := j.store.Read.OwnRowsAfter(ctx, db.OwnRowsAfterParams{Seq: after, Most: int64(limit)})
	if err != nil {
		return nil, err
	}
	var rows []Row
	for size := 0; after < last && len(rows) < limit && size < maxBatch; after = rows[len(rows)-1].Last() {
		for len(stored) > 0 && stored[0].Seq <= after { // they expired after they were read
			stored = stored[1:]
		}
		if len(stored) > 0 && stored[0].Seq == after+1 {
			s := stored[0]
			rows, size = append(rows, Row{Seq: s.Seq, Time: s.Time, Action: s.Action.Int64, Body: s.Body, Chain: s.Chain}), size+len(s.Body)
			continue
		}
		gap, found, err := gapAt(ctx, j.store.Read, j.store.Host, after+1)
		switch {
		case err != nil:
			return nil, err
		case found:
			rows = append(rows, Row{Seq: after + 1, Through: gap.LastSeq, Chain: gap.LastChain})
		case len(rows) > 0:
			return rows, nil
		default:
			return nil, fmt.Errorf("row %d of this host's journal is missing", after+1)
		}
	}
	return rows, nil
}

// After returns the row as the one that follows previous in that host's journal,
// with its number and its hash. The zero Row comes before the first.
func (r Row) After(host string, previous Row) Row {
	r.Seq = previous.Last() + 1
	r.Chain = link(previous.Chain, hash(db.Journal{Host: host, Seq: r.Seq, Time: r.Time, Action: valid(r.Action), Body: r.Body}))
	return r
}

package journal

import (
	"context"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/store"
)

// Backfill appends events at the times that they name, each with its outcome if it has one,
// and indexes them. It gives benchmarks and tests a past: its two writes are as long as it
// takes, and it redacts nothing.
func (j *Journal) Backfill(ctx context.Context, entries []Entry) error {
	if err := j.Flush(ctx); err != nil || len(entries) == 0 {
		return err
	}
	j.follower.flushing.Lock()
	defer j.follower.flushing.Unlock()
	rows := make([]row, 0, 2*len(entries))
	for i := range entries {
		e := &entries[i]
		if e.Host, rows = j.store.Host, append(rows, row{entry: e}); e.Result != "" {
			rows = append(rows, row{entry: e, outcome: &e.Outcome, ended: e.Time.Add(time.Duration(e.Micros) * time.Microsecond)})
		}
	}
	err := j.store.Write(ctx, func(tx *store.Tx) error {
		for i, r := range rows {
			body, err := r.encode()
			if err == nil {
				err = j.append(tx, r, body)
			}
			if err != nil {
				return err
			}
			rows[i].id, rows[i].size = j.head.id, sizeOf(string(body))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.index(ctx, rows[0].id-1, rows, math.MaxInt)
}

func (r row) encode() ([]byte, error) {
	if r.outcome != nil {
		return json.Marshal(r.outcome)
	}
	return json.Marshal(&r.entry.Event)
}

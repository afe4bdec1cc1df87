package journal

import (
	"context"
	"maps"
	"slices"

	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// maxLasting bounds the bytes of one other host's rows that never expire. That is some 300,000 changes and answers.
const maxLasting = 128 << 20

var errLasting = fault.New(fault.Limit, "It has sent %d MiB of events that never expire, which is the limit for one host. Revoke it, and join it with a new data folder.", maxLasting>>20)

// charge counts imported rows towards their host's share.
func charge(ctx context.Context, tx *store.Tx, host string, rows []row) error {
	more := db.AddToShareParams{Host: host}
	for _, r := range rows {
		if more.Bytes += r.size; r.outcome == nil && !r.entry.expires() {
			more.Lasting += r.size
		}
	}
	lasting, err := tx.AddToShare(ctx, more)
	if err == nil && more.Lasting > 0 && lasting > maxLasting {
		return errLasting
	}
	return err
}

// excess returns how many bytes each host is to lose, so that a journal of that size is left with room.
func (j *Journal) excess(ctx context.Context, size, room int64) (map[string]int64, error) {
	others, err := j.store.Read.JournalShares(ctx)
	shares := map[string]int64{}
	for _, other := range others {
		shares[other.Host], size = other.Bytes, size-other.Bytes
	}
	shares[j.store.Host] = max(size, 0)
	return aboveLevel(shares, room), err
}

// aboveLevel cuts the largest shares down to one level, the highest at which all fit the room, and returns the cuts.
// So a host that sends much costs the others nothing of an equal share.
func aboveLevel(shares map[string]int64, room int64) map[string]int64 {
	cuts := map[string]int64{}
	sizes := slices.Sorted(maps.Values(shares))
	for i, size := range sizes {
		level := room / int64(len(sizes)-i)
		if room -= size; size <= level {
			continue
		}
		for host, share := range shares {
			if share > level {
				cuts[host] = share - level
			}
		}
		break
	}
	return cuts
}

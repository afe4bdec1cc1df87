package journal

import (
	"hash/maphash"
	"maps"

	"interlock/internal/fault"
)

// maxVariety bounds the cells that one other host's rows may touch in a day. Totals never expire, and grow with them.
const maxVariety = 100_000

var errVariety = fault.New(fault.Limit, "Its events have named %d different combinations of capability, Task and day today, which is the limit for one host. The rest wait on the host until tomorrow (UTC).", maxVariety)

// variety has the hashes of the cells that each other host has touched today. Only writes use it.
type variety struct {
	day    Period
	seed   maphash.Seed
	byHost map[string]map[uint64]struct{}
}

// admit notes the cells of a host's rows, unless they take it past the limit.
func (v *variety) admit(today Period, host string, rows []row) error {
	if v.day != today {
		*v = variety{today, maphash.MakeSeed(), map[string]map[uint64]struct{}{}}
	}
	touched, fresh, seen := sums{}, map[uint64]struct{}{}, v.byHost[host]
	for _, r := range rows {
		if r.entry != nil {
			touched.add(r)
		}
	}
	for at := range touched {
		hash := maphash.Comparable(v.seed, at)
		if _, known := seen[hash]; !known {
			fresh[hash] = struct{}{}
		}
	}
	switch {
	case len(seen)+len(fresh) > maxVariety:
		return errVariety
	case seen == nil:
		v.byHost[host] = fresh
	default:
		maps.Copy(seen, fresh)
	}
	return nil
}

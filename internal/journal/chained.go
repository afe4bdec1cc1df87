package journal

import "interlock/store/db"

// After returns the row as the one that follows previous in that host's journal,
// with its number and its hash. The zero Row comes before the first.
func (r Row) After(host string, previous Row) Row {
	r.Seq = previous.Last() + 1
	r.Chain = link(previous.Chain, hash(db.Journal{Host: host, Seq: r.Seq, Time: r.Time, Action: valid(r.Action), Body: r.Body}))
	return r
}

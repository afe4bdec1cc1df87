package journal

import (
	"cmp"
	"slices"
)

// ranking keeps the most used of the lines that it is offered. It sorts only those that could still be among them.
type ranking struct {
	work    Work
	size    int // how many it keeps
	lines   []*ranked
	offered int
	trimmed bool // the first size of the lines are in order
}

type ranked struct {
	tokens, calls, stopped int64
	arrival                int
	line
}

func (a *ranked) compare(b *ranked) int {
	return cmp.Or(cmp.Compare(b.tokens, a.tokens), cmp.Compare(b.calls, a.calls), cmp.Compare(b.stopped, a.stopped), a.arrival-b.arrival)
}

func (r *ranking) offer(l *line) {
	t := l.tally()
	next := ranked{0, t.Calls, t.Asks + t.Refusals, r.offered, *l}
	if r.offered++; r.work != Calls {
		next.tokens = t.Tokens.Value
	}
	if r.trimmed && next.compare(r.lines[r.size-1]) > 0 {
		return
	}
	if r.lines = append(r.lines, new(next)); len(r.lines)/2 == r.size {
		r.trim()
	}
}

// trim puts the lines in order, and drops those past the size.
func (r *ranking) trim() {
	slices.SortFunc(r.lines, (*ranked).compare)
	r.lines, r.trimmed = r.lines[:min(r.size, len(r.lines))], true
}

package journal

import (
	"cmp"
	"context"
	"slices"
)

// Group is the tally of one value of a dimension, which its Scope has.
type Group struct {
	Scope
	Tally
}

// Groups breaks the slice down, and says how many groups there are. It returns those from offset on, at most
// limit unless that is 0. The most used come first: by calls or, where those are runs and requests, by tokens.
// By Task, it leaves out what belongs to none.
func (j *Journal) Groups(ctx context.Context, s Slice, by Dimension, offset, limit int) (groups []Group, total int, err error) {
	if err := cmp.Or(s.check(), oneOf("breakdown", cmp.Or(by, " "), Dimensions)); err != nil {
		return nil, 0, err
	}
	j.flushToRead(ctx)
	wanted := fieldsOf[by]
	var found breakdown
	err = j.scan(ctx, s.Period, s.cell(s.Work), wanted, func(at *cell, stored string) { found.add(wanted.key(at), stored) })
	lines := found.lines
	total = len(lines)
	offset = min(max(offset, 0), total)
	ranks := mostUsed(lines, s.Work, min(offset+cmp.Or(limit, total), total))[offset:]
	groups = make([]Group, len(ranks))
	for i, r := range ranks {
		var at cell
		wanted.cut(lines[r.line].key, &at)
		groups[i] = Group{at.scope(), lines[r.line].tally()}
	}
	return groups, total, err
}

// line is a group that takes little room: most have one cell, and few are shown.
type line struct {
	key, stored string // of its first cell
	others      *Tally
}

// breakdown gathers cells into lines.
type breakdown struct {
	lines []line
	index map[string]int // of lines by key; not needed while the keys come in order, as most cubes give them
}

func (b *breakdown) add(key, stored string) {
	i := len(b.lines) - 1
	if b.index == nil && i >= 0 && key < b.lines[i].key {
		b.index = make(map[string]int, 2*len(b.lines))
		for i, l := range b.lines {
			b.index[l.key] = i
		}
	}
	known := i >= 0 && key == b.lines[i].key
	if !known && b.index != nil {
		if i, known = b.index[key]; !known {
			b.index[key] = len(b.lines)
		}
	}
	if !known {
		b.lines = append(b.lines, line{key: key, stored: stored})
		return
	}
	l := &b.lines[i]
	if l.others == nil {
		l.others = new(Tally)
	}
	l.others.addStored(stored)
}

func (l *line) tally() (t Tally) {
	if l.others != nil {
		t = *l.others
	}
	t.addStored(l.stored)
	return t
}

type rank struct {
	tokens, calls, stopped int64
	line                   int
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(b.tokens, a.tokens), cmp.Compare(b.calls, a.calls), cmp.Compare(b.stopped, a.stopped), a.line-b.line)
}

// mostUsed ranks the first n of the lines. It sorts only those that could still be among them.
func mostUsed(lines []line, work Work, n int) (best []rank) {
	trimmed := false
	trim := func() {
		slices.SortFunc(best, rank.compare)
		best, trimmed = best[:n], true
	}
	for i := range lines {
		t := lines[i].tally()
		r := rank{0, t.Calls, t.Asks + t.Refusals, i}
		if work != Calls {
			r.tokens = t.Tokens.Value
		}
		if trimmed && r.compare(best[n-1]) > 0 {
			continue
		}
		if best = append(best, r); len(best) == 2*n {
			trim()
		}
	}
	trim()
	return best
}

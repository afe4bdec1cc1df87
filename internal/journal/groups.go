package journal

import (
	"cmp"
	"context"
	"math"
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
	spans, err := j.spans(ctx, s.Period, s.cell(s.Work), wanted)
	if err != nil {
		return nil, 0, err
	}
	offset = min(max(offset, 0), math.MaxInt32)
	best := ranking{work: s.Work, size: offset + cmp.Or(limit, math.MaxInt32)}
	gather := j.gatherScattered
	if len(spans) == 1 && spans[0].gathers(wanted) {
		gather = j.gatherAdjacent
	}
	if err := gather(ctx, spans, wanted, best.offer); err != nil {
		return nil, 0, err
	}
	best.trim()
	shown := best.lines[min(offset, len(best.lines)):]
	groups = make([]Group, len(shown))
	for i, l := range shown {
		var at cell
		for place, field := range wanted {
			at[field] = l.key[place]
		}
		groups[i] = Group{at.scope(), l.tally()}
	}
	return groups, best.offered, nil
}

// line is a group that takes little room: most have one cell, and few are shown.
type line struct {
	key    [3]string // the values of the dimension's fields
	stored string    // the tally of its first cell
	others *Tally
}

func lineOf(at *cell, fields cube, stored string) line {
	l := line{stored: stored}
	for place, field := range fields {
		l.key[place] = at[field]
	}
	return l
}

func (l *line) add(stored string) {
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

// gatherAdjacent passes each line to done. It holds one at a time, since the cells of each come together.
func (j *Journal) gatherAdjacent(ctx context.Context, spans []span, fields cube, done func(*line)) error {
	var open line
	isOpen := false
	err := j.scanSpans(ctx, spans, func(at *cell, stored string) {
		next := lineOf(at, fields, stored)
		if isOpen && next.key == open.key {
			open.add(stored)
			return
		} else if isOpen {
			done(&open)
		}
		open, isOpen = next, true
	})
	if isOpen {
		done(&open)
	}
	return err
}

// gatherScattered passes each line to done, in an order that the same totals always have.
func (j *Journal) gatherScattered(ctx context.Context, spans []span, fields cube, done func(*line)) error {
	var lines []*line
	found := map[[3]string]*line{}
	err := j.scanSpans(ctx, spans, func(at *cell, stored string) {
		next := lineOf(at, fields, stored)
		if l := found[next.key]; l != nil {
			l.add(stored)
			return
		}
		lines = append(lines, new(next))
		found[next.key] = lines[len(lines)-1]
	})
	for _, l := range lines {
		done(l)
	}
	return err
}

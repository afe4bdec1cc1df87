package journal

import (
	"context"
	"slices"

	"interlock/store/db"
)

// matches walks backwards through the blocks in which events have all of some terms.
type matches struct {
	all    []*termCursor
	except *termCursor // may be nil
}

func newMatches(read *db.Queries, terms []term) *matches {
	m := &matches{}
	for _, t := range terms {
		m.all = append(m.all, &termCursor{read: read, term: t.String()})
	}
	// Every admitted call is indexed as unknown, until an outcome says otherwise.
	if slices.Contains(terms, term{"outcome", string(Unknown)}) {
		m.except = &termCursor{read: read, term: settled.String()}
	}
	return m
}

// step returns the matching events of block, or of the first earlier block that
// may have any. Blocks must be asked for in falling order; -1 is the end.
func (m *matches) step(ctx context.Context, block int64) (int64, uint64, error) {
	word := ^uint64(0)
	for _, cursor := range m.all {
		found, err := cursor.seek(ctx, block)
		if err != nil || found.Block < 0 {
			return -1, 0, err
		}
		if found.Block < block {
			return found.Block + 1, 0, nil
		}
		word &= uint64(found.Bits)
	}
	if m.except != nil {
		found, err := m.except.seek(ctx, block)
		if err != nil {
			return -1, 0, err
		}
		if found.Block == block {
			word &^= uint64(found.Bits)
		}
	}
	return block, word, nil
}

// termCursor reads one term's blocks backwards, in growing runs.
type termCursor struct {
	read   *db.Queries
	term   string
	run    int64
	blocks []db.TermBlocksRow
	ended  bool
}

// seek returns the term's last block that is not after the given one, or block -1.
func (c *termCursor) seek(ctx context.Context, block int64) (db.TermBlocksRow, error) {
	const firstRun, longestRun = 8, 1024
	for len(c.blocks) > 0 && c.blocks[0].Block > block {
		c.blocks = c.blocks[1:]
	}
	if len(c.blocks) == 0 && !c.ended {
		c.run = min(max(2*c.run, firstRun), longestRun)
		var err error
		if c.blocks, err = c.read.TermBlocks(ctx, db.TermBlocksParams{Term: c.term, Block: block, Limit: c.run}); err != nil {
			return db.TermBlocksRow{}, err
		}
		c.ended = int64(len(c.blocks)) < c.run
	}
	if len(c.blocks) == 0 {
		return db.TermBlocksRow{Block: -1}, nil
	}
	return c.blocks[0], nil
}

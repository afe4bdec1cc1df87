package store

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"interlock/store/db"
)

// planner notes how SQLite goes about the last query.
type planner struct {
	*sql.DB
	plan string
}

func (p *planner) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	var id, parent, unused int
	if err := p.QueryRowContext(ctx, "EXPLAIN QUERY PLAN "+query, args...).Scan(&id, &parent, &unused, &p.plan); err != nil {
		return nil, err
	}
	return p.DB.QueryContext(ctx, query, args...)
}

// Seeking by a part of the key reads each page from the start again, which makes a walk quadratic.
func TestWalksOfLongTablesSeekByTheWholeKey(t *testing.T) {
	p := &planner{DB: openAt(t, t.TempDir()).pool}
	_, err := db.New(p).TermsAfter(t.Context(), db.TermsAfterParams{Most: 1})
	if must(t, err); !strings.Contains(p.plan, "(term,block)>") {
		t.Errorf("the index: %s", p.plan)
	}
	_, err = db.New(p).TalliesAfter(t.Context(), db.TalliesAfterParams{Most: 1})
	if must(t, err); !strings.Contains(p.plan, "(cube,period,cell)>") {
		t.Errorf("the totals: %s", p.plan)
	}
}

package store

import (
	"context"
	"database/sql"
	"sync"

	"interlock/store/db"
)

// statements prepares each query once, on its first use.
type statements struct {
	on       db.DBTX
	prepared sync.Map // query text to *sql.Stmt

	// uninterrupted ignores cancellation. SQLite answers an interrupt by rolling
	// back the whole transaction, which other writes share.
	uninterrupted bool
}

func (s *statements) context(ctx context.Context) context.Context {
	if s.uninterrupted {
		return context.Background()
	}
	return ctx
}

func (s *statements) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.on.PrepareContext(s.context(ctx), query)
	if err != nil {
		return nil, err
	}
	if first, raced := s.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statements) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	stmt, err := s.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(s.context(ctx), args...)
}

func (s *statements) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, err := s.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(s.context(ctx), args...)
}

func (s *statements) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	stmt, err := s.PrepareContext(ctx, query)
	if err != nil {
		// Only database/sql can make a Row that carries an error.
		return s.on.QueryRowContext(s.context(ctx), query, args...)
	}
	return stmt.QueryRowContext(s.context(ctx), args...)
}

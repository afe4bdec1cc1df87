package store

import (
	"context"
	"database/sql"

	"interlock/store/db"
)

// AtOneMoment gives read the database as it is at its first query. Writes go on meanwhile.
func (s *Store) AtOneMoment(ctx context.Context, read func(*db.Queries) error) error {
	tx, err := s.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	return read(db.New(&statements{on: tx}))
}

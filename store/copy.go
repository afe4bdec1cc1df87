package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"interlock/internal/fault"
)

// Copy writes the database in dir, as it is at one moment and whatever its format, to a new
// file at path. Writers go on meanwhile. The copy has none of the bytes of deleted rows.
func Copy(ctx context.Context, dir, path string) error {
	lock, err := share(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	pool, err := sql.Open("sqlite", dataSource(filepath.Join(dir, File)))
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "VACUUM INTO ?", path)
	return Explain(dir, errors.Join(err, pool.Close()))
}

// Check reads every page and index of the database, and returns an error if one is damaged.
func (s *Store) Check(ctx context.Context) error {
	var finding string
	if err := s.pool.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&finding); err != nil || finding == "ok" {
		return Explain(s.Dir, err)
	}
	return damaged(s.Dir, finding)
}

func damaged(dir, finding string) error {
	return fault.New(fault.Unavailable, "%s is damaged: %s. Put a backup in its place with `interlock restore FILE`, which keeps the damaged file.", filepath.Join(dir, File), finding)
}

// Explain words the error of a damaged database or a full disk for people, and returns any other as it is.
func Explain(dir string, err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
			return damaged(dir, failure.Error())
		case sqlite3.SQLITE_FULL:
			return fault.New(fault.Unavailable, "The disk of %s is full. Free some space, and try again.", dir)
		}
	}
	return err
}

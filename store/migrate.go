package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	"interlock/internal/fault"
)

//go:embed migrations/*.sql
var migrations embed.FS

// format returns the number of the last migration. A database that has had them
// all carries it as its user_version, which costs far less to read than goose's table.
func format() (int64, error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return 0, err
	}
	return goose.NumericComponent(files[len(files)-1].Name())
}

// requireFormat calls upgrade on an older database and refuses a newer one untouched.
func (s *Store) requireFormat(ctx context.Context, upgrade func(context.Context, *Store) error) error {
	want, err := format()
	if err != nil {
		return err
	}
	var have int64
	if err := s.pool.QueryRowContext(ctx, "PRAGMA user_version").Scan(&have); err != nil {
		return err
	}
	switch {
	case have > want:
		return fault.New(fault.Conflict, "The data in %s was written by a newer Interlock (format %d; this one reads up to %d). Update Interlock.", s.Dir, have, want)
	case have < want:
		return upgrade(ctx, s)
	}
	return nil
}

func migrate(ctx context.Context, s *Store) error {
	lock := flock.New(filepath.Join(s.Dir, "migrate.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	if _, err := s.pool.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.pool, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	version, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	_, err = s.pool.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version=%d", version))
	return err
}

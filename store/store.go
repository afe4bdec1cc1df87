// Package store keeps Interlock's data in one SQLite file. Reads go straight to
// the generated queries; every write is a function given to [Store.Write].
package store

//go:generate sqlc generate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"interlock/internal/fault"
	"interlock/store/db"
)

// File is the database's name inside the data folder.
const File = "interlock.db"

// maxConnections counts the writer's one and the readers'.
const maxConnections = 5

// busyTimeout is how long a connection waits for another process, in milliseconds.
const busyTimeout = "busy_timeout(5000)"

// Store is an open database. It is safe for concurrent use, and other processes
// may have the same file open.
type Store struct {
	Read *db.Queries // sees everything that Write has returned from
	Host string      // this computer's id
	Dir  string      // the data folder

	lock    *flock.Flock
	pool    *sql.DB
	writer  writer
	signals signals
}

// Open opens the database in dir, creating and migrating it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	if err := MakeFolder(dir); err != nil {
		return nil, err
	}
	if err := finishReplacing(ctx, dir); err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all; its side files copy this mode.
	file, err := os.OpenFile(filepath.Join(dir, File), os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fault.New(fault.Unavailable, "Cannot create the database: %v.", err)
	}
	return open(ctx, dir, migrate)
}

// OpenExisting opens a database that is already in this version's format. It
// creates and migrates nothing; with no database, the error is a fault.NotFound.
func OpenExisting(ctx context.Context, dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, File)); errors.Is(err, fs.ErrNotExist) && !Replacing(dir) {
		return nil, fault.New(fault.NotFound, "There is no Interlock data in %s. Run `interlock serve` once to create it.", dir)
	}
	return open(ctx, dir, func(context.Context, *Store) error {
		return fault.New(fault.Conflict, "The data in %s is from an older Interlock. Run `interlock update` to upgrade it.", dir)
	})
}

func open(ctx context.Context, dir string, upgrade func(context.Context, *Store) error) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	lock, err := share(ctx, dir)
	if err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", dataSource(filepath.Join(dir, File)))
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	s := &Store{Dir: dir, lock: lock, pool: pool, Read: db.New(&statements{on: pool})}
	if err = s.requireFormat(ctx, upgrade); err == nil {
		s.Host, err = s.Read.ThisHost(ctx)
	}
	if err != nil {
		_ = s.Close() // the first error is the one to report
		if err = Explain(dir, err); fault.Is(err, fault.Internal) {
			err = fault.New(fault.Unavailable, "Cannot open %s: %v. If it is damaged, put a backup in its place with `interlock restore FILE`.", filepath.Join(dir, File), err)
		}
		return nil, err
	}
	return s, nil
}

func dataSource(path string) string {
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	source.RawQuery = url.Values{
		"mode": {"rw"},
		"_pragma": {
			busyTimeout, "synchronous(FULL)", "foreign_keys(ON)", "temp_store(MEMORY)",
			"journal_size_limit(16777216)",
			"secure_delete(ON)", // what expires or is deleted cannot be read from the file
			"cache_size(-384)",  // KiB for each connection; the system's cache is behind it
		},
	}.Encode()
	return source.String()
}

// MakeFolder creates the data folder, or makes an existing one private.
func MakeFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.Mode()&fs.ModeSticky != 0 {
		return fault.New(fault.Invalid, "%s is shared between users. Give Interlock a folder of its own.", dir)
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Chmod(dir, 0o700)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "Cannot use the data folder: %v. Choose another with --data.", err)
	}
	return nil
}

// Close waits for the write in progress and closes the database.
func (s *Store) Close() error {
	if err := errors.Join(s.writer.close(), s.pool.Close(), s.lock.Close()); err != nil {
		return fmt.Errorf("closing the database: %w", err)
	}
	return nil
}

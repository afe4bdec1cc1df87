package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"interlock/store/db"
)

var errClosed = errors.New("the database is closed")

// Tx is one write's view of the database.
type Tx struct {
	*db.Queries

	run    func(*Tx) error
	single bool // it changes data with one statement, which SQLite itself makes atomic
	err    error
	done   []func(committed bool)
	topics []Topic
	wake   chan bool // true: lead the next commit; false: finished
}

// Signal tells the store's listeners of the topic once the write is committed.
func (tx *Tx) Signal(topic Topic) { tx.topics = append(tx.topics, topic) }

// Then calls f once the write's fate is known and before Write returns. An undone
// write hears so before any later one runs. f must be quick and must not write.
func (tx *Tx) Then(f func(committed bool)) { tx.done = append(tx.done, f) }

func (tx *Tx) settle(err error) {
	tx.err = err
	for _, f := range tx.done {
		f(err == nil)
	}
}

// Write runs change in a transaction and returns once that is synced to disk.
// Writes that wait together share a commit, and one's failure undoes only itself.
// change runs while all other writes wait: it must not call Write, nor wait for a
// person or a network.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.submit(ctx, &Tx{run: change})
}

// WriteOne is a cheaper Write for a change that is a single statement and fails
// only if the database does. Its failure is that of every write in its commit.
func (s *Store) WriteOne(ctx context.Context, change func(*Tx) error) error {
	return s.submit(ctx, &Tx{run: change, single: true})
}

// Scrub empties the write-ahead log, which has copies of what was lately written, though that is deleted.
// It gives up rather than wait for a long read; later writes then overwrite the copies.
func (s *Store) Scrub() error {
	w := &s.writer
	w.connMu.Lock()
	defer w.connMu.Unlock()
	if err := w.connect(s.pool); err != nil {
		return err
	}
	_, err := w.conn.ExecContext(context.Background(), "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)")
	_, restoring := w.conn.ExecContext(context.Background(), "PRAGMA "+busyTimeout)
	return errors.Join(err, restoring)
}

// IsDuplicate reports whether err is the violation of a primary key or a unique index.
func IsDuplicate(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code() == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY || failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE)
}

// writer has no goroutine of its own: the first waiting caller commits for all,
// so a lone write pays for no hand-over and is never held back for company.
type writer struct {
	mu      sync.Mutex
	waiting []*Tx
	led     bool // some caller is committing, and will wake the next

	connMu  sync.Mutex
	conn    *sql.Conn
	sql     *statements
	queries *db.Queries
	closed  bool
}

func (s *Store) submit(ctx context.Context, tx *Tx) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &s.writer
	w.mu.Lock()
	w.waiting = append(w.waiting, tx)
	if w.led {
		tx.wake = make(chan bool, 1)
		w.mu.Unlock()
		if lead := <-tx.wake; !lead {
			return tx.err
		}
		// Writes are queueing, and a sync costs the same for one as for many: let
		// those that are ready to run join this one.
		runtime.Gosched()
		w.mu.Lock()
	}
	batch := w.waiting
	w.waiting, w.led = nil, true
	w.mu.Unlock()

	w.commit(s.pool, batch)
	for _, each := range batch {
		if each.err == nil {
			s.Signal(each.topics...)
		}
		if each != tx {
			each.wake <- false
		}
	}
	w.mu.Lock()
	if w.led = len(w.waiting) > 0; w.led {
		w.waiting[0].wake <- true
	}
	w.mu.Unlock()
	return tx.err
}

// commit settles every write of the batch.
func (w *writer) commit(pool *sql.DB, batch []*Tx) {
	w.connMu.Lock()
	defer w.connMu.Unlock()
	err := w.connect(pool)
	if err == nil && len(batch) == 1 && batch[0].single {
		batch[0].settle(w.call(batch[0]))
		return
	}
	if err == nil {
		err = w.transact(batch)
	}
	for _, tx := range batch {
		if tx.err == nil {
			tx.settle(err)
		}
	}
}

func (w *writer) transact(batch []*Tx) (err error) {
	if err := w.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, tx := range batch {
		if err = w.step(tx); err != nil {
			break
		}
	}
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		_ = w.exec("ROLLBACK") // it fails only if SQLite has rolled back already
	}
	return err
}

// step runs one write, and settles it if it fails. An error means that the whole
// transaction is lost.
func (w *writer) step(tx *Tx) error {
	if tx.single {
		return w.call(tx)
	}
	if err := w.exec("SAVEPOINT one"); err != nil {
		return err
	}
	if err := w.call(tx); err != nil {
		tx.settle(err)
		// A full disk ends the transaction, and the savepoint with it.
		if w.exec("ROLLBACK TO one") != nil {
			return err
		}
	}
	return w.exec("RELEASE one")
}

// call turns a panic into an error, since other callers are waiting on this goroutine.
func (w *writer) call(tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a write panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	tx.Queries = w.queries
	return tx.run(tx)
}

func (w *writer) exec(statement string) error {
	_, err := w.sql.ExecContext(context.Background(), statement)
	return err
}

func (w *writer) connect(pool *sql.DB) (err error) {
	if w.closed {
		return errClosed
	}
	if w.conn == nil {
		if w.conn, err = pool.Conn(context.Background()); err != nil {
			return err
		}
		w.sql = &statements{on: w.conn, uninterrupted: true}
		w.queries = db.New(w.sql)
	}
	return nil
}

func (w *writer) close() error {
	w.connMu.Lock()
	defer w.connMu.Unlock()
	if w.closed = true; w.conn == nil {
		return nil
	}
	// SQLite folds its log back into the file only once every statement is finalized.
	w.sql.prepared.Range(func(_, stmt any) bool { return stmt.(*sql.Stmt).Close() == nil })
	conn := w.conn
	w.conn = nil
	return conn.Close()
}

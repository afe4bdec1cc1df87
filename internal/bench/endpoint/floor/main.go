// Command floor is the least that a journaling gateway can do: forward JSON-RPC
// to one stdio server, and sync one SQLite row per tools/call before replying.
// It has no sessions, policy or restarts. It is the yardstick: making it faster
// or slower, by another JSON library too, changes what every ratio means.
//
//	floor [-addr host:port] [-db file] command [args...]
package main

import (
	"context"
	"database/sql"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	_ "modernc.org/sqlite"
)

const (
	maxStored = 4096 // bytes kept of the request and of the result
	maxBatch  = 256  // rows in one group commit

	schema = `
CREATE TABLE IF NOT EXISTS audit (
	id INTEGER PRIMARY KEY, at INTEGER NOT NULL, agent TEXT NOT NULL,
	tool TEXT NOT NULL, decision TEXT NOT NULL, micros INTEGER NOT NULL,
	request BLOB, result BLOB);
CREATE INDEX IF NOT EXISTS audit_by_tool ON audit (tool, at);`

	// The constants stand in for what a real gateway's policy would supply.
	insertRow = `
INSERT INTO audit (at, agent, tool, decision, micros, request, result)
VALUES (?, 'load', 'echo', 'allow', ?, ?, ?)`
)

// A row waits in the queue for a group commit.
type row struct {
	values []any
	done   chan error
}

type auditLog struct {
	db     *sql.DB
	insert *sql.Stmt
	queue  chan row
}

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "listen address")
	path := flag.String("db", "audit.db", "database file")
	flag.Parse()
	audit, err := open(*path)
	if err != nil {
		log.Fatal(err)
	}
	proxy, err := Start(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	proxy.Audit = audit.record
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	go func() { log.Fatal(http.ListenAndServe(*addr, proxy)) }()
	<-ctx.Done()
}

func open(path string) (*auditLog, error) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(schema); err != nil {
		return nil, err
	}
	a := &auditLog{db: db}
	if a.insert, err = db.Prepare(insertRow); err != nil {
		return nil, err
	}
	a.queue = make(chan row, maxBatch)
	go a.commitLoop()
	return a, nil
}

// record returns once the call's row is committed.
func (a *auditLog) record(request, result []byte, took time.Duration) error {
	values := []any{
		time.Now().UnixMicro(), took.Microseconds(),
		request[:min(len(request), maxStored)], result[:min(len(result), maxStored)],
	}
	r := row{values, make(chan error, 1)}
	a.queue <- r
	return <-r.done
}

// commitLoop commits whatever queued up during the previous commit. It has no
// timer, so a lone call is never held back.
func (a *auditLog) commitLoop() {
	for first := range a.queue {
		batch := []row{first}
		for len(batch) < maxBatch && len(a.queue) > 0 {
			batch = append(batch, <-a.queue)
		}
		err := a.commit(batch)
		for _, r := range batch {
			r.done <- err
		}
	}
}

func (a *auditLog) commit(batch []row) error {
	if len(batch) == 1 {
		_, err := a.insert.Exec(batch[0].values...)
		return err
	}
	tx, err := a.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	insert := tx.Stmt(a.insert)
	for _, r := range batch {
		if _, err := insert.Exec(r.values...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

-- name: ThisHost :one
SELECT id FROM this_host;

-- name: AppendRow :exec
INSERT INTO journal (id, host, seq, time, action, body, chain) VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: LastRowID :one
SELECT CAST(coalesce(max(id), 0) AS INTEGER) FROM journal;

-- name: LastRowOfHost :one
SELECT seq, chain FROM journal WHERE host = ? ORDER BY id DESC LIMIT 1;

-- name: Row :one
SELECT * FROM journal WHERE id = ?;

-- name: RowsAfter :many
SELECT * FROM journal WHERE id > ? ORDER BY id LIMIT ?;

-- name: OutcomeOfAction :one
SELECT body FROM journal WHERE host = ? AND action = ? ORDER BY id DESC LIMIT 1;

-- name: JournalProgress :one
SELECT id FROM journal_progress;

-- name: SetJournalProgress :exec
UPDATE journal_progress SET id = ?;

-- name: AddTerm :exec
INSERT INTO journal_terms (term, block, bits) VALUES (?, ?, ?)
ON CONFLICT (term, block) DO UPDATE SET bits = bits | excluded.bits;

-- name: TermBlocks :many
SELECT block, bits FROM journal_terms WHERE term = ? AND block <= ? ORDER BY block DESC LIMIT ?;

-- name: AddTotal :exec
INSERT INTO totals (kind, digest, name, host, provider, project, task, day, calls, errors, asks, refusals, timed_calls, micros, last_used)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (kind, digest, name, host, provider, project, task, day) DO UPDATE SET
  calls = calls + excluded.calls, errors = errors + excluded.errors,
  asks = asks + excluded.asks, refusals = refusals + excluded.refusals,
  timed_calls = timed_calls + excluded.timed_calls, micros = micros + excluded.micros,
  last_used = max(last_used, excluded.last_used);

-- name: TotalsOfIdentity :many
SELECT kind, digest, name, host, provider,
  CAST(sum(calls) AS INTEGER) AS calls, CAST(sum(errors) AS INTEGER) AS errors, CAST(sum(asks) AS INTEGER) AS asks,
  CAST(sum(refusals) AS INTEGER) AS refusals, CAST(max(last_used) AS INTEGER) AS last_used
FROM totals WHERE kind = ? AND digest = ?
GROUP BY kind, digest, name, host, provider;

-- name: Totals :many
SELECT kind, digest, name, host, provider,
  CAST(sum(calls) AS INTEGER) AS calls, CAST(sum(errors) AS INTEGER) AS errors, CAST(sum(asks) AS INTEGER) AS asks,
  CAST(sum(refusals) AS INTEGER) AS refusals, CAST(max(last_used) AS INTEGER) AS last_used
FROM totals WHERE project = sqlc.arg(project) OR sqlc.arg(project) = ''
GROUP BY kind, digest, name, host, provider;

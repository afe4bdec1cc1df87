-- name: ThisHost :one
SELECT id FROM this_host;

-- name: AppendRow :exec
INSERT INTO journal (id, host, seq, time, action, body, chain, received, action_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: LastRowID :one
SELECT CAST(coalesce(max(id), 0) AS INTEGER) FROM journal;

-- name: LastRow :one
SELECT id, host, seq, chain FROM journal ORDER BY id DESC LIMIT 1;

-- name: Row :one
SELECT * FROM journal WHERE id = ?;

-- name: RowsAfter :many
SELECT * FROM journal WHERE id > ? ORDER BY id LIMIT ?;

-- No row's id is below its seq.
-- name: OwnRowsAfter :many
SELECT * FROM journal WHERE id > sqlc.arg(seq) AND seq > sqlc.arg(seq) AND received IS NULL ORDER BY id LIMIT sqlc.arg(most);

-- name: RowsLike :many
SELECT id FROM journal WHERE id >= sqlc.arg(first_id) AND id <= sqlc.arg(last_id) AND action IS NULL AND body LIKE sqlc.arg(pattern);

-- name: ImportedEvent :one
SELECT * FROM journal WHERE host = ? AND seq = ? AND received IS NOT NULL AND action IS NULL;

-- name: OutcomeOfAction :one
SELECT body FROM journal WHERE host = ? AND action = ? ORDER BY id DESC LIMIT 1;

-- name: DeleteRows :exec
DELETE FROM journal WHERE id >= sqlc.arg(first_id) AND id <= sqlc.arg(last_id);

-- name: JournalHead :one
SELECT * FROM journal_heads WHERE host = ?;

-- name: JournalHeads :many
SELECT * FROM journal_heads;

-- name: PutJournalHead :exec
INSERT OR REPLACE INTO journal_heads (host, seq, chain) VALUES (?, ?, ?);

-- name: GapUpTo :one
SELECT * FROM journal_gaps WHERE host = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1;

-- name: TakeGap :one
DELETE FROM journal_gaps WHERE host = ? AND first_seq = ? RETURNING *;

-- name: PutGap :exec
INSERT OR REPLACE INTO journal_gaps (host, first_seq, last_seq, first_hash, first_chain, last_chain) VALUES (?, ?, ?, ?, ?, ?);

-- name: JournalProgress :one
SELECT * FROM journal_progress;

-- name: NoteIndexed :exec
UPDATE journal_progress SET id = ?, bytes = bytes + ?;

-- name: NoteExpired :exec
UPDATE journal_progress SET bytes = bytes - ?, swept = ?, expired = ?, expired_early = ?;

-- name: NoteFolded :exec
UPDATE journal_progress SET folded = ?;

-- name: NoteClock :exec
UPDATE journal_progress SET clock = ?, doubted = ?;

-- name: AddTerm :exec
INSERT INTO journal_terms (term, block, bits) VALUES (?, ?, ?)
ON CONFLICT (term, block) DO UPDATE SET bits = bits | excluded.bits;

-- name: DropTermWithin :execrows
DELETE FROM journal_terms WHERE term = sqlc.arg(term) AND block = sqlc.arg(block) AND bits & sqlc.arg(kept) = 0;

-- name: MaskTerm :exec
UPDATE journal_terms SET bits = bits & sqlc.arg(kept) WHERE term = sqlc.arg(term) AND block = sqlc.arg(block);

-- name: TermBlocks :many
SELECT block, bits FROM journal_terms WHERE term = ? AND block <= ? ORDER BY block DESC LIMIT ?;

-- name: TermsAfter :many
-- Without the plus signs, SQLite seeks by the key's first column alone.
SELECT * FROM journal_terms WHERE (term, block) > (+CAST(sqlc.arg(term) AS TEXT), +CAST(sqlc.arg(block) AS INTEGER))
ORDER BY term, block LIMIT sqlc.arg(most);

-- name: Tally :one
SELECT tally FROM totals WHERE cube = ? AND period = ? AND cell = ?;

-- name: PutTally :exec
INSERT INTO totals (cube, period, cell, tally) VALUES (?, ?, ?, ?)
ON CONFLICT (cube, period, cell) DO UPDATE SET tally = excluded.tally;

-- name: Tallies :one
-- One text in the order of the key, because a row costs more to hand over than to find.
SELECT CAST(coalesce(group_concat(cell || tally, ','), '') AS TEXT) FROM totals
WHERE cube = sqlc.arg(cube) AND period = sqlc.arg(period) AND cell >= sqlc.arg(first_cell) AND cell < sqlc.arg(past_cell)
  AND (CAST(sqlc.arg(holding) AS TEXT) = '' OR instr(cell, sqlc.arg(holding)) > 0);

-- name: CellAt :one
SELECT cell FROM totals
WHERE cube = sqlc.arg(cube) AND period = sqlc.arg(period) AND cell >= sqlc.arg(first_cell) AND cell < sqlc.arg(past_cell)
ORDER BY cell LIMIT 1 OFFSET CAST(sqlc.arg(place) AS INTEGER);

-- name: TalliesAfter :many
-- The plus signs are those of TermsAfter.
SELECT * FROM totals
WHERE (cube, period, cell) > (+CAST(sqlc.arg(cube) AS INTEGER), +CAST(sqlc.arg(period) AS TEXT), +CAST(sqlc.arg(cell) AS TEXT))
ORDER BY cube, period, cell LIMIT sqlc.arg(most);

-- name: PeriodAfter :one
SELECT period FROM totals WHERE cube = ? AND period > ? ORDER BY period LIMIT 1;

-- name: DropTallies :execrows
DELETE FROM totals WHERE totals.cube = sqlc.arg(cube) AND totals.period = sqlc.arg(period) AND totals.cell IN (
  SELECT t.cell FROM totals t WHERE t.cube = sqlc.arg(cube) AND t.period = sqlc.arg(period) LIMIT sqlc.arg(most));

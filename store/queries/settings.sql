-- name: PutSettings :exec
INSERT OR REPLACE INTO settings (id, revision, document) VALUES (1, ?, ?);

-- name: AddRevision :exec
INSERT INTO revisions (id, time, author, area, project, summary, kept_head, kept_tail, replaced)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: RevisionsToUndo :many
SELECT kept_head, kept_tail, replaced FROM revisions
WHERE id > sqlc.arg(target) AND id <= sqlc.arg(present) ORDER BY id DESC;

-- name: Revisions :many
SELECT id, time, author, summary FROM revisions
WHERE area = ? AND project = ? AND id < ? ORDER BY id DESC LIMIT ?;

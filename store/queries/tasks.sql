-- name: TaskByID :one
SELECT body FROM tasks WHERE id = ?;

-- name: TaskTitles :many
SELECT tasks.id, CAST(coalesce(json_extract(CAST(body AS TEXT), '$.title'), '') AS TEXT) AS title FROM tasks
WHERE tasks.id IN (SELECT value FROM json_each(CAST(sqlc.arg(ids) AS TEXT)));

-- name: ListTasks :many
SELECT body FROM tasks
WHERE (CAST(@project AS TEXT) = '' OR project = @project) AND (CAST(@origin AS TEXT) = '' OR origin = @origin)
  AND instr(title, CAST(@text AS TEXT)) > 0
ORDER BY updated DESC LIMIT @take OFFSET @skip;

-- name: CountUnstartedTasks :one
SELECT count(*) FROM tasks t WHERE t.project = ? AND t.origin = ?
  AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.task = t.id AND m.status != 'draft');

-- name: PutTask :exec
INSERT OR REPLACE INTO tasks (id, project, origin, title, updated, body) VALUES (?, ?, ?, ?, ?, ?);

-- name: DeleteTask :exec
DELETE FROM tasks WHERE id = ?;

-- name: MessageByID :one
SELECT * FROM messages WHERE id = ?;

-- name: SentMessages :many
SELECT * FROM messages WHERE task = ? AND seq < ? AND status != 'draft' ORDER BY seq DESC LIMIT ?;

-- name: DraftMessages :many
SELECT * FROM messages WHERE status = 'draft' AND task = ? ORDER BY seq;

-- name: OpenMessages :many
SELECT * FROM messages WHERE status IN ('queued', 'sent', 'running') AND task = ? ORDER BY seq;

-- name: TasksWithOpenMessages :many
SELECT DISTINCT task FROM messages WHERE status IN ('queued', 'sent', 'running');

-- name: AddMessage :exec
INSERT OR REPLACE INTO messages (id, task, status, body, sealed) VALUES (?, ?, ?, ?, ?);

-- name: UpdateMessage :exec
UPDATE messages SET status = ?, body = ?, sealed = ? WHERE id = ?;

-- name: DeleteMessage :exec
DELETE FROM messages WHERE id = ?;

-- name: DeleteMessagesOfTask :exec
DELETE FROM messages WHERE task = ?;

-- name: AddDelivery :execrows
INSERT OR IGNORE INTO deliveries (message, ending) VALUES (?, ?);

-- name: ReopenDelivery :exec
UPDATE deliveries SET settled = 0, ending = ? WHERE message = ? AND settled = 1;

-- name: EndDelivery :exec
UPDATE deliveries SET ending = ? WHERE message = ?;

-- name: SettleDelivery :exec
UPDATE deliveries SET settled = 1, ending = NULL WHERE message = ?;

-- name: UnsettledDeliveries :many
SELECT message, ending FROM deliveries WHERE settled = 0;

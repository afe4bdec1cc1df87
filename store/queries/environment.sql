-- name: EnvironmentEntries :many
SELECT id, body, sealed, marks FROM environment;

-- name: EnvironmentMarks :many
SELECT marks FROM environment WHERE marks IS NOT NULL;

-- name: PutEnvironmentEntry :exec
INSERT OR REPLACE INTO environment (id, body, sealed, marks) VALUES (?, ?, ?, ?);

-- name: DeleteEnvironmentEntry :exec
DELETE FROM environment WHERE id = ?;

-- name: EnvironmentRequests :many
SELECT id, sealed FROM environment_requests ORDER BY id;

-- name: PutEnvironmentRequest :exec
INSERT OR REPLACE INTO environment_requests (id, sealed) VALUES (?, ?);

-- name: DeleteEnvironmentRequest :exec
DELETE FROM environment_requests WHERE id = ?;

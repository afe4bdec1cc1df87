-- name: Users :many
SELECT * FROM users ORDER BY name;

-- name: UserByName :one
SELECT * FROM users WHERE name = ?;

-- name: CountUsersInRole :one
SELECT count(*) FROM users WHERE role = ?;

-- name: AddUser :one
INSERT INTO users (name, role, password, created) VALUES (?, ?, ?, ?) RETURNING *;

-- name: SetUserRole :exec
UPDATE users SET role = ? WHERE id = ?;

-- name: SetUserPassword :exec
UPDATE users SET password = ? WHERE id = ?;

-- name: RemoveUser :exec
DELETE FROM users WHERE id = ?;

-- name: AddCredential :exec
INSERT INTO credentials (user_id, kind, hash, label, created, used, expires) VALUES (?, ?, ?, ?, ?, 0, ?);

-- name: CredentialByHash :one
SELECT credentials.id, credentials.used, sqlc.embed(users)
FROM credentials JOIN users ON users.id = credentials.user_id
WHERE hash = sqlc.arg(hash) AND kind = sqlc.arg(kind) AND (expires = 0 OR expires > sqlc.arg(now));

-- name: CredentialsOfUser :many
SELECT id, kind, label, created, used FROM credentials
WHERE user_id = sqlc.arg(user_id) AND (expires = 0 OR expires > sqlc.arg(now)) ORDER BY id DESC;

-- name: TouchCredential :exec
UPDATE credentials SET used = ? WHERE id = ?;

-- name: RemoveCredential :one
DELETE FROM credentials WHERE id = ? AND user_id = ? RETURNING kind, label;

-- name: RemoveCredentialsOfUser :exec
DELETE FROM credentials WHERE user_id = ?;

-- name: RemoveOtherSessions :exec
DELETE FROM credentials WHERE user_id = ? AND kind = 'session' AND id != ?;

-- name: RemoveSpentSessions :exec
DELETE FROM credentials WHERE kind = 'session' AND (hash = sqlc.arg(replaced) OR expires <= sqlc.arg(now));

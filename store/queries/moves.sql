-- name: Moves :many
SELECT body FROM catalog_moves ORDER BY id;

-- name: MoveBackup :one
SELECT sealed FROM catalog_moves WHERE id = ?;

-- name: AddMove :exec
INSERT INTO catalog_moves (id, body, sealed) VALUES (?, ?, ?);

-- name: DeleteMove :exec
DELETE FROM catalog_moves WHERE id = ?;

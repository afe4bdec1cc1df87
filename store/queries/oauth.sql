-- name: Grants :many
SELECT id, sealed FROM oauth_grants;

-- name: PutGrant :exec
INSERT OR REPLACE INTO oauth_grants (id, sealed) VALUES (?, ?);

-- name: DeleteGrant :exec
DELETE FROM oauth_grants WHERE id = ?;

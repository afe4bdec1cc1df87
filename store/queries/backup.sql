-- name: CredentialHashes :many
SELECT id, user_id, hash FROM credentials;

-- name: RevokedHosts :many
SELECT public_key, facts FROM hosts WHERE json_extract(CAST(facts AS TEXT), '$.revoked') IS NOT NULL;

-- name: RemoveAllInvitations :exec
DELETE FROM invitations;

-- name: Link :one
SELECT sealed FROM link;

-- name: PutLink :exec
INSERT OR REPLACE INTO link (id, sealed) VALUES (1, ?);

-- name: Hosts :many
SELECT id, public_key, facts FROM hosts;

-- name: PutHost :exec
INSERT OR REPLACE INTO hosts (id, public_key, facts) VALUES (?, ?, ?);

-- name: PutHostFacts :exec
UPDATE hosts SET facts = ? WHERE public_key = ?;

-- name: AddInvitation :exec
INSERT INTO invitations (public_key, author, expires) VALUES (?, ?, ?);

-- name: InvitationAuthor :one
SELECT author FROM invitations WHERE public_key = ? AND expires > ?;

-- name: TakeInvitation :one
DELETE FROM invitations WHERE public_key = ? AND expires > ? RETURNING author;

-- name: DropInvitations :exec
DELETE FROM invitations WHERE expires <= ?;

-- name: PutAdoptedSettings :exec
INSERT OR REPLACE INTO adopted_settings (id, revision, document) VALUES (1, ?, ?);

-- name: DropAdoptedSettings :exec
DELETE FROM adopted_settings;

-- name: SettingsInForce :one
SELECT revision, document, CAST(1 AS BOOLEAN) AS adopted FROM adopted_settings
UNION ALL SELECT revision, document, 0 FROM settings WHERE NOT EXISTS (SELECT 1 FROM adopted_settings);

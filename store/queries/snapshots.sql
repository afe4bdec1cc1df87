-- name: Snapshots :many
SELECT * FROM snapshots ORDER BY id DESC;

-- name: Snapshot :one
SELECT * FROM snapshots WHERE id = ?;

-- name: AddSnapshot :one
INSERT INTO snapshots (revision, time, author, name, automatic) VALUES (?, ?, ?, ?, ?) RETURNING *;

-- name: CountSnapshotsByHand :one
SELECT count(*) FROM snapshots WHERE NOT automatic;

-- name: DeleteSnapshot :one
DELETE FROM snapshots WHERE id = ? RETURNING name;

-- name: KeepNewestAutomaticSnapshots :exec
DELETE FROM snapshots WHERE id IN (SELECT id FROM snapshots WHERE automatic ORDER BY id DESC LIMIT -1 OFFSET ?);

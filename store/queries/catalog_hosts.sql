-- name: Published :many
SELECT body FROM catalog_published;

-- name: PutPublished :exec
INSERT OR REPLACE INTO catalog_published (host, body) VALUES (?, ?);

-- name: DeletePublished :exec
DELETE FROM catalog_published WHERE host = ?;

-- name: DeleteReceipt :exec
DELETE FROM catalog_receipts WHERE digest = ? AND name = ? AND host = ?;

-- name: Transfers :many
SELECT body FROM catalog_transfers;

-- name: PutTransfer :exec
INSERT OR REPLACE INTO catalog_transfers (id, body) VALUES (?, ?);

-- name: DeleteTransfer :exec
DELETE FROM catalog_transfers WHERE id = ?;

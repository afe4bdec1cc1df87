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

-- name: AddHostsDigest :exec
INSERT OR IGNORE INTO catalog_history (kind, name, digest, first_seen, host) VALUES (?, ?, ?, ?, ?);

-- name: TrimHostsDigests :exec
DELETE FROM catalog_history WHERE catalog_history.host = sqlc.arg(host) AND catalog_history.first_seen <= (
  SELECT kept.first_seen FROM catalog_history AS kept WHERE kept.host = sqlc.arg(host) ORDER BY kept.first_seen DESC LIMIT 1 OFFSET sqlc.arg(most)
);

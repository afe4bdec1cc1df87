-- name: Places :many
SELECT body, sealed, secrets FROM catalog_places;

-- name: ServerPlacesWith :many
SELECT body, sealed, secrets FROM catalog_places WHERE sealed IS NOT NULL AND instr(body, CAST(sqlc.arg(text) AS TEXT)) > 0;

-- name: PlaceSecrets :many
SELECT secrets FROM catalog_places WHERE secrets IS NOT NULL;

-- name: PutPlace :exec
INSERT OR REPLACE INTO catalog_places (id, body, sealed, secrets) VALUES (?, ?, ?, ?);

-- name: DeletePlace :exec
DELETE FROM catalog_places WHERE id = ?;

-- name: Scans :many
SELECT body FROM catalog_scans;

-- name: PutScan :exec
INSERT OR REPLACE INTO catalog_scans (host, body) VALUES (?, ?);

-- name: AddToHistory :exec
INSERT OR IGNORE INTO catalog_history (kind, name, digest, first_seen) VALUES (?, ?, ?, ?);

-- name: DigestHistory :many
SELECT digest, first_seen FROM catalog_history WHERE kind = ? AND name = ? ORDER BY first_seen DESC;

-- name: Approvals :many
SELECT body FROM catalog_approvals;

-- name: ApprovalsOf :many
SELECT body FROM catalog_approvals WHERE digest = ?;

-- name: ApprovedCopy :one
SELECT sealed FROM catalog_approvals WHERE digest = ? AND name = ?;

-- name: PutApproval :exec
INSERT OR REPLACE INTO catalog_approvals (digest, name, body, sealed) VALUES (?, ?, ?, ?);

-- name: ApprovedFile :one
SELECT sealed FROM catalog_files WHERE digest = ?;

-- name: PutApprovedFile :exec
INSERT OR REPLACE INTO catalog_files (digest, sealed) VALUES (?, ?);

-- name: Requests :many
SELECT id, body FROM catalog_requests ORDER BY id;

-- name: AddRequest :one
INSERT INTO catalog_requests (body) VALUES (?) RETURNING id;

-- name: PutRequest :exec
UPDATE catalog_requests SET body = ? WHERE id = ?;

-- name: Receipts :many
SELECT body FROM catalog_receipts;

-- name: ReceiptTools :one
SELECT sealed FROM catalog_receipts WHERE digest = ? AND name = ? AND host = ?;

-- name: PutReceipt :exec
INSERT OR REPLACE INTO catalog_receipts (digest, name, host, body, sealed) VALUES (?, ?, ?, ?, ?);

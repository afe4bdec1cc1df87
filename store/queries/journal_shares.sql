-- name: JournalShares :many
SELECT * FROM journal_shares;

-- name: AddToShare :one
INSERT INTO journal_shares (host, bytes, lasting) VALUES (?, ?, ?)
ON CONFLICT (host) DO UPDATE SET bytes = bytes + excluded.bytes, lasting = lasting + excluded.lasting
RETURNING lasting;

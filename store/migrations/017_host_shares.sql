-- +goose Up
-- About what each other host's rows take in the journal, and how much of that never expires.
CREATE TABLE journal_shares (
  host TEXT PRIMARY KEY,
  bytes INTEGER NOT NULL,
  lasting INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The other host that first showed the digest. NULL for this one.
ALTER TABLE catalog_history ADD COLUMN host TEXT;
CREATE INDEX catalog_history_hosts ON catalog_history (host, first_seen) WHERE host IS NOT NULL;

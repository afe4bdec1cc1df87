-- +goose Up
-- Where a capability is configured. body is JSON without secrets; a server's
-- configuration as written is in sealed.
CREATE TABLE catalog_places (
  id TEXT PRIMARY KEY,
  body BLOB NOT NULL,
  sealed BLOB,
  secrets BLOB -- its secret values, sealed apart: a hook process reads only these
) STRICT;
CREATE INDEX catalog_secrets ON catalog_places (id) WHERE secrets IS NOT NULL;

-- Each host's latest scan: its time and its problems.
CREATE TABLE catalog_scans (host TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT;

CREATE TABLE catalog_history (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  digest TEXT NOT NULL,
  first_seen INTEGER NOT NULL, -- Unix microseconds
  PRIMARY KEY (kind, name, digest)
) STRICT, WITHOUT ROWID;

-- What a person saw when approving. The approval itself is a rule of the policy.
CREATE TABLE catalog_approvals (
  digest TEXT NOT NULL,
  name TEXT NOT NULL,
  body BLOB NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (digest, name)
) STRICT;

-- The bytes of approved files, once for each digest.
CREATE TABLE catalog_files (digest TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;

CREATE TABLE catalog_requests (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB NOT NULL) STRICT;

-- The latest check of an identity on a host, with the tools that it listed in sealed.
CREATE TABLE catalog_receipts (
  digest TEXT NOT NULL,
  name TEXT NOT NULL,
  host TEXT NOT NULL,
  body BLOB NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (digest, name, host)
) STRICT;

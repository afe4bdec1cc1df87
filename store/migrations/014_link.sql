-- +goose Up
-- This computer's part in the link, with its keys: JSON, sealed by the vault.
CREATE TABLE link (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  sealed BLOB NOT NULL
) STRICT;

-- At the station: the hosts that have joined. A revoked one stays, since its events do.
CREATE TABLE hosts (
  id TEXT PRIMARY KEY,
  public_key TEXT NOT NULL UNIQUE,
  facts BLOB NOT NULL -- JSON
) STRICT;

-- At the station: the invitations that nobody has taken.
CREATE TABLE invitations (
  public_key TEXT PRIMARY KEY,
  author TEXT NOT NULL,
  expires INTEGER NOT NULL -- Unix microseconds
) STRICT;

-- On a joined host: the station's settings, which hold in place of the host's own.
CREATE TABLE adopted_settings (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  revision INTEGER NOT NULL,
  document BLOB NOT NULL -- JSON
) STRICT;

-- On a joined host: the mail that it has handled, and why that failed, if it did.
CREATE TABLE handled_mail (
  id TEXT PRIMARY KEY,
  failure TEXT NOT NULL
) STRICT, WITHOUT ROWID;

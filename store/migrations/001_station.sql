-- +goose Up
CREATE TABLE this_host (id TEXT NOT NULL) STRICT;
INSERT INTO this_host VALUES (lower(hex(randomblob(8))));

-- Rows are only ever appended. (host, seq) names a row on every computer; id is
-- its place in this database. chain hashes the row with its host's previous one.
-- An outcome's action is the seq of the row whose outcome it is.
CREATE TABLE journal (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  seq INTEGER NOT NULL,
  time INTEGER NOT NULL, -- Unix microseconds
  action INTEGER,
  body TEXT NOT NULL, -- JSON
  chain BLOB NOT NULL
) STRICT;
-- Partial, so that the append for which a call waits touches no index.
CREATE INDEX journal_outcomes ON journal (host, action) WHERE action IS NOT NULL;

-- The next three tables are derived from the journal, up to journal_progress.id.
CREATE TABLE journal_progress (id INTEGER NOT NULL) STRICT;
INSERT INTO journal_progress VALUES (0);

-- Bit n of bits is set if the event with id block*64+n has the term.
CREATE TABLE journal_terms (
  term TEXT NOT NULL,
  block INTEGER NOT NULL,
  bits INTEGER NOT NULL,
  PRIMARY KEY (term, block)
) STRICT, WITHOUT ROWID;

CREATE TABLE totals (
  kind TEXT NOT NULL,
  digest TEXT NOT NULL,
  name TEXT NOT NULL,
  host TEXT NOT NULL,
  provider TEXT NOT NULL,
  project TEXT NOT NULL,
  task TEXT NOT NULL,
  day INTEGER NOT NULL, -- days since 1970, UTC
  calls INTEGER NOT NULL,
  errors INTEGER NOT NULL,
  asks INTEGER NOT NULL,
  refusals INTEGER NOT NULL,
  timed_calls INTEGER NOT NULL,
  micros INTEGER NOT NULL,
  last_used INTEGER NOT NULL, -- Unix microseconds, or 0
  PRIMARY KEY (kind, digest, name, host, provider, project, task, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE settings (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  revision INTEGER NOT NULL,
  document BLOB NOT NULL -- JSON
) STRICT;

-- The document before a revision is the first kept_head bytes of the document
-- after it, then replaced, then its last kept_tail bytes.
CREATE TABLE revisions (
  id INTEGER PRIMARY KEY,
  time INTEGER NOT NULL, -- Unix microseconds
  author TEXT NOT NULL,
  area TEXT NOT NULL,
  project TEXT NOT NULL,
  summary TEXT NOT NULL,
  kept_head INTEGER NOT NULL,
  kept_tail INTEGER NOT NULL,
  replaced BLOB
) STRICT;

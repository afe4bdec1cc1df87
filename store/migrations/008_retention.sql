-- +goose Up
-- When a row of another host arrived, in Unix microseconds. NULL for this host's.
ALTER TABLE journal ADD COLUMN received INTEGER;
-- The id of an outcome's action, where that is not its seq. 0 if it had expired.
ALTER TABLE journal ADD COLUMN action_id INTEGER;
CREATE INDEX journal_imported ON journal (host, seq) WHERE received IS NOT NULL AND action IS NULL;

-- The last row of each other host, and of this one as it was at the latest import.
CREATE TABLE journal_heads (
  host TEXT PRIMARY KEY,
  seq INTEGER NOT NULL,
  chain BLOB
) STRICT, WITHOUT ROWID;

-- What is left of a run of expired rows: the hash and chain value of the first, which
-- tie it to the row before, and the chain value of the last, which ties it to the next.
CREATE TABLE journal_gaps (
  host TEXT NOT NULL,
  first_seq INTEGER NOT NULL,
  last_seq INTEGER NOT NULL,
  first_hash BLOB NOT NULL,
  first_chain BLOB NOT NULL,
  last_chain BLOB NOT NULL,
  PRIMARY KEY (host, first_seq)
) STRICT, WITHOUT ROWID;

ALTER TABLE journal_progress ADD COLUMN bytes INTEGER NOT NULL DEFAULT 0; -- of the indexed rows
ALTER TABLE journal_progress ADD COLUMN swept INTEGER NOT NULL DEFAULT 0; -- no row up to this id will expire
ALTER TABLE journal_progress ADD COLUMN expired INTEGER NOT NULL DEFAULT 0; -- the time of the newest expired event
ALTER TABLE journal_progress ADD COLUMN expired_early INTEGER NOT NULL DEFAULT 0; -- when the size limit last took rows
ALTER TABLE journal_progress ADD COLUMN folded TEXT NOT NULL DEFAULT ''; -- the first month that still has its days

-- A cube sums the rows by some of their dimensions, whose values make the key. A period
-- is a day (2027-01-04), a month (2027-01) or all time (empty), in UTC.
DROP TABLE totals;
CREATE TABLE totals (
  cube INTEGER NOT NULL,
  period TEXT NOT NULL,
  cell TEXT NOT NULL,
  tally TEXT NOT NULL, -- numbers; one column, because a column costs as much to read as a row
  PRIMARY KEY (cube, period, cell)
) STRICT, WITHOUT ROWID;

-- No row has expired yet, so the index and the totals are derived from them again.
DELETE FROM journal_terms;
UPDATE journal_progress SET id = 0;

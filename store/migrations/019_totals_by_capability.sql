-- +goose Up
-- The time by which expiry last went, and when the clock was first seen far ahead of it. Unix microseconds, or 0.
ALTER TABLE journal_progress ADD COLUMN clock INTEGER NOT NULL DEFAULT 0;
ALTER TABLE journal_progress ADD COLUMN doubted INTEGER NOT NULL DEFAULT 0;

-- Cube 6 is cube 5 with the Task moved from after "calls" to after the kind, name and digest. It goes by way
-- of a table because SQLite would hold a copy within one table in memory. An OFFSET has each step worked out once.
CREATE TABLE reordered (period TEXT NOT NULL, cell TEXT NOT NULL, tally TEXT NOT NULL, PRIMARY KEY (period, cell)) WITHOUT ROWID;
INSERT INTO reordered
WITH
  cells AS (SELECT period, tally, substr(cell, 7) AS rest FROM totals WHERE cube = 5 LIMIT -1 OFFSET 0),
  tasks AS (SELECT *, instr(rest, char(31)) AS task FROM cells LIMIT -1 OFFSET 0),
  kinds AS (SELECT *, task + instr(substr(rest, task + 1), char(31)) AS kind FROM tasks LIMIT -1 OFFSET 0),
  names AS (SELECT *, kind + instr(substr(rest, kind + 1), char(31)) AS name FROM kinds LIMIT -1 OFFSET 0),
  digests AS (SELECT *, name + instr(substr(rest, name + 1), char(31)) AS digest FROM names LIMIT -1 OFFSET 0)
SELECT period, 'calls' || char(31) || substr(rest, task + 1, digest - task) || substr(rest, 1, task) || substr(rest, digest + 1), tally
FROM digests;
INSERT INTO totals (cube, period, cell, tally) SELECT 6, period, cell, tally FROM reordered;
DROP TABLE reordered;

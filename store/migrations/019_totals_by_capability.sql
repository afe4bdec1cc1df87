-- +goose Up
-- The time by which expiry last went, and when the clock was first seen far ahead of it. Unix microseconds, or 0.
ALTER TABLE journal_progress ADD COLUMN clock INTEGER NOT NULL DEFAULT 0;
ALTER TABLE journal_progress ADD COLUMN doubted INTEGER NOT NULL DEFAULT 0;

-- Cube 6 is cube 5 with the Task moved from after "calls" to the end of the key. It goes
-- by way of a table because SQLite would hold a copy within one table in memory.
CREATE TABLE reordered (period TEXT NOT NULL, cell TEXT NOT NULL, tally TEXT NOT NULL, PRIMARY KEY (period, cell)) WITHOUT ROWID;
INSERT INTO reordered
SELECT period, substr(cell, 1, 6) || substr(rest, instr(rest, char(31)) + 1) || substr(rest, 1, instr(rest, char(31))), tally
FROM (SELECT period, cell, substr(cell, 7) AS rest, tally FROM totals WHERE cube = 5);
INSERT INTO totals (cube, period, cell, tally) SELECT 6, period, cell, tally FROM reordered;
DROP TABLE reordered;

-- +goose Up
-- Both tables follow the journal up to journal_progress.id. A reservation in a later
-- row of this host counts too. The limits themselves are in the settings.
CREATE TABLE budget_tallies (
  budget TEXT NOT NULL,
  ends INTEGER NOT NULL, -- the period's end in Unix seconds, or 0
  spent INTEGER NOT NULL,
  observed INTEGER NOT NULL,
  held INTEGER NOT NULL, -- the sum of its holds
  PRIMARY KEY (budget, ends)
) STRICT, WITHOUT ROWID;

-- Settling a hold deletes it, so none is settled twice.
CREATE TABLE budget_holds (
  host TEXT NOT NULL,
  reservation TEXT NOT NULL,
  budget TEXT NOT NULL,
  ends INTEGER NOT NULL,
  unit TEXT NOT NULL,
  amount INTEGER NOT NULL,
  basis TEXT NOT NULL,
  time INTEGER NOT NULL, -- Unix microseconds
  name TEXT NOT NULL,
  event INTEGER NOT NULL, -- the action's id in the journal; 0 until a joined host has sent it
  watched INTEGER NOT NULL, -- 1 while the server that admitted the action awaits its outcome
  PRIMARY KEY (host, reservation, budget)
) STRICT, WITHOUT ROWID;
CREATE INDEX budget_holds_of_period ON budget_holds (budget, ends, time);

-- +goose Up
CREATE TABLE tasks (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  origin TEXT NOT NULL,
  title TEXT NOT NULL, -- in lower case, for searching
  updated INTEGER NOT NULL, -- Unix microseconds
  body BLOB NOT NULL -- JSON
) STRICT;
CREATE INDEX tasks_by_time ON tasks (updated);

CREATE TABLE messages (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  task TEXT NOT NULL,
  status TEXT NOT NULL,
  body BLOB NOT NULL, -- JSON, with secrets masked
  sealed BLOB -- the text as typed, until its host has it
) STRICT;
CREATE INDEX messages_of_task ON messages (task, seq);
CREATE INDEX messages_by_status ON messages (status, task);

-- Every message that this host was ever given, so that none runs twice.
CREATE TABLE deliveries (
  message TEXT PRIMARY KEY,
  settled INTEGER NOT NULL DEFAULT 0, -- the station has heard how it ended
  ending BLOB -- JSON, from its end until it is settled
) STRICT;
CREATE INDEX deliveries_unsettled ON deliveries (message) WHERE settled = 0;

-- +goose Up
-- A snapshot names a revision of the settings, all of which are kept.
CREATE TABLE snapshots (
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a stale page cannot restore another
  revision INTEGER NOT NULL,
  time INTEGER NOT NULL, -- Unix microseconds
  author TEXT NOT NULL,
  name TEXT NOT NULL,
  automatic INTEGER NOT NULL
) STRICT;

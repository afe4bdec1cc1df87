-- +goose Up
CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a stale page cannot name another user
  name TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  password TEXT NOT NULL, -- an Argon2id hash, with its salt and cost
  created INTEGER NOT NULL -- Unix seconds, like the times below
) STRICT;

-- Browser sessions and API tokens. Only the SHA-256 of their secret is kept.
CREATE TABLE credentials (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
  kind TEXT NOT NULL,
  hash BLOB NOT NULL UNIQUE,
  label TEXT NOT NULL,
  created INTEGER NOT NULL,
  used INTEGER NOT NULL, -- 0 until it is
  expires INTEGER NOT NULL -- 0 for never
) STRICT;

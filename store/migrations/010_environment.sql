-- +goose Up
-- Variables and secrets. marks recognise a secret in a text without revealing it.
CREATE TABLE environment (id TEXT PRIMARY KEY, body BLOB NOT NULL, sealed BLOB NOT NULL, marks BLOB) STRICT;

-- What agents proposed or asked for.
CREATE TABLE environment_requests (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL) STRICT;

-- +goose Up
-- Sign-ins to remote servers. id is a keyed fingerprint of the server's URL.
CREATE TABLE oauth_grants (id TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;

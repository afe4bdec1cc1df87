-- +goose Up
-- Servers that were moved from a provider's settings to behind the endpoint.
-- sealed holds the files as they were before and after.
CREATE TABLE catalog_moves (id INTEGER PRIMARY KEY, body BLOB NOT NULL, sealed BLOB NOT NULL) STRICT;

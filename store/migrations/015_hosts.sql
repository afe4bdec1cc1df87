-- +goose Up
-- What each other host last published of its catalog. Its receipts are in catalog_receipts.
CREATE TABLE catalog_published (host TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT;

-- At the station, the transfers that people ordered. On a host, those that it has answered.
CREATE TABLE catalog_transfers (id TEXT PRIMARY KEY, body BLOB NOT NULL) STRICT;

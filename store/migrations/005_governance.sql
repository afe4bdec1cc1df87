-- +goose Up
-- A person's unsaved changes to one policy. An empty project is the station.
CREATE TABLE drafts (
  user_id INTEGER NOT NULL,
  project TEXT NOT NULL,
  body BLOB NOT NULL, -- JSON
  PRIMARY KEY (user_id, project)
) STRICT;

-- +goose StatementBegin
CREATE TRIGGER drafts_go_with_their_user AFTER DELETE ON users BEGIN
  DELETE FROM drafts WHERE user_id = old.id;
END;
-- +goose StatementEnd

-- Rules that agents have proposed. One that a person declined stays for a while,
-- so that it is not put to them again at once.
CREATE TABLE proposals (
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a stale page cannot accept another rule
  project TEXT NOT NULL,
  category TEXT NOT NULL,
  name TEXT NOT NULL,
  tool TEXT NOT NULL,
  decision TEXT NOT NULL,
  reason TEXT NOT NULL,
  author TEXT NOT NULL,
  created INTEGER NOT NULL, -- Unix seconds
  declined INTEGER NOT NULL DEFAULT 0, -- Unix seconds, or 0 while it waits
  UNIQUE (project, category, name, tool, decision)
) STRICT;

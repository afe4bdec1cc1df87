-- +goose Up
-- The list's filters are in the index, so that a search reads only the Tasks that it finds.
DROP INDEX tasks_by_time;
CREATE INDEX tasks_by_time ON tasks (updated, project, origin, title);

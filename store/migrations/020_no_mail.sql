-- +goose Up
-- A host knows the messages that it was given by its deliveries alone.
DROP TABLE handled_mail;

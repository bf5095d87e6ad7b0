-- +goose Up
-- The further paths that the same change gave the same integration, since a row for each would be
-- much of the cost of adding it. Each is a line: the path, a space, and the tool's name as Go quotes it.
ALTER TABLE paths ADD COLUMN others TEXT NOT NULL DEFAULT '';

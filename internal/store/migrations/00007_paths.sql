-- +goose Up
-- The further paths that the same change gave the same integration, since a row for each would be
-- much of the cost of adding it. Each is a line: the path, a space, and the tool's name as Go quotes it.
-- They are unique without a key, since a change locks its workspace and reads all paths before it gives one out.
ALTER TABLE paths ADD COLUMN others TEXT NOT NULL DEFAULT '';

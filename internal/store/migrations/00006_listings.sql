-- +goose Up
-- Apart from the integration's own row, since SQLite rewrites all of a row to change any of it.
CREATE TABLE listings (
    workspace   TEXT NOT NULL,
    integration TEXT NOT NULL,
    listing     BYTEA, -- JSON; null until it has been listed
    PRIMARY KEY (workspace, integration),
    FOREIGN KEY (workspace, integration) REFERENCES integrations (workspace, name) ON DELETE CASCADE
);

INSERT INTO listings (workspace, integration, listing) SELECT workspace, name, listing FROM integrations;

ALTER TABLE integrations DROP COLUMN listing;

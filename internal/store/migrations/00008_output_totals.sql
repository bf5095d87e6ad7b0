-- +goose Up
-- With the total and this index, saving an output reads only the outputs that it evicts.
CREATE INDEX outputs_by_age ON outputs (workspace, saved_at);

-- Apart from workspaces, whose row is locked during a change of configuration.
CREATE TABLE output_totals (
    workspace TEXT PRIMARY KEY REFERENCES workspaces (name) ON DELETE CASCADE,
    size      BIGINT NOT NULL -- of all the workspace's outputs
);

INSERT INTO output_totals (workspace, size) SELECT workspace, SUM(size) FROM outputs GROUP BY workspace;

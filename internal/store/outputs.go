package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// An output is evicted at MaxOutputAge, or once the workspace's newer outputs fill MaxOutputSize.
const (
	MaxOutputAge  = 7 * 24 * time.Hour
	MaxOutputSize = 256 << 20
)

// Output is a saved result.
type Output struct {
	ID         string
	Text       []byte
	Structured []byte // nil if it had no structured content
}

// PutOutput saves an output for a caller, and evicts others to make room.
func (w *Workspace) PutOutput(ctx context.Context, caller string, output Output) error {
	now := time.Now()
	if output.Text == nil {
		output.Text = []byte{}
	}
	return w.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO outputs (workspace, caller, id, saved_at, size, text, structured) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (workspace, caller, id) DO UPDATE SET saved_at = excluded.saved_at, size = excluded.size, text = excluded.text`,
			w.Name, caller, output.ID, now.UnixMilli(), len(output.Text)+len(output.Structured), output.Text, output.Structured); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			DELETE FROM outputs WHERE workspace = $1 AND id <> $2 AND (caller, id) IN (
				SELECT caller, id FROM (
					SELECT caller, id, saved_at, SUM(size) OVER (ORDER BY saved_at DESC, id) AS filled FROM outputs WHERE workspace = $1
				) AS newest_first WHERE saved_at < $3 OR filled > $4)`,
			w.Name, output.ID, now.Add(-MaxOutputAge).UnixMilli(), MaxOutputSize)
		return err
	})
}

// Output returns one of a caller's outputs, or nil.
func (w *Workspace) Output(ctx context.Context, caller, id string) (*Output, error) {
	output := Output{ID: id}
	err := w.db.QueryRowContext(ctx, `SELECT text, structured FROM outputs WHERE workspace = $1 AND caller = $2 AND id = $3 AND saved_at >= $4`,
		w.Name, caller, id, time.Now().Add(-MaxOutputAge).UnixMilli()).Scan(&output.Text, &output.Structured)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &output, err
}

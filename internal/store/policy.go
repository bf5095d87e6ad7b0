package store

import (
	"context"
	"database/sql"
)

// Rules returns the rules that block tools.
func (w *Workspace) Rules(ctx context.Context) ([]string, error) {
	return collect(ctx, w.db, singleColumn[string], `SELECT rule FROM rules WHERE workspace = $1`, w.Name)
}

// PutPolicy replaces the rules, and the notes of some integrations, in one step.
func (w *Workspace) PutPolicy(ctx context.Context, rules []string, notes map[string][]byte) error {
	return w.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM rules WHERE workspace = $1`, w.Name); err != nil {
			return err
		}
		for _, rule := range rules {
			if _, err := tx.ExecContext(ctx, `INSERT INTO rules (workspace, rule) VALUES ($1, $2)`, w.Name, rule); err != nil {
				return err
			}
		}
		for integration, encoded := range notes {
			if err := w.putNotes(ctx, tx, integration, encoded); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *Workspace) putNotes(ctx context.Context, tx *sql.Tx, integration string, notes []byte) error {
	if _, err := tx.ExecContext(ctx, `UPDATE integrations SET revision = $3 WHERE workspace = $1 AND name = $2`, w.Name, integration, w.revision); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO notes (workspace, integration, notes) VALUES ($1, $2, $3)
		ON CONFLICT (workspace, integration) DO UPDATE SET notes = excluded.notes`, w.Name, integration, notes)
	return err
}

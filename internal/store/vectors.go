package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// Vectors returns the cached vectors among ids, and marks them as used. Pass at most a few hundred ids.
func (w *Workspace) Vectors(ctx context.Context, ids []string) (map[string][]byte, error) {
	type row struct {
		id     string
		vector []byte
	}
	args, marks := []any{time.Now().UnixMilli(), w.Name}, make([]string, len(ids))
	for i, id := range ids {
		args = append(args, id)
		marks[i] = fmt.Sprint("$", len(args))
	}
	rows, err := collect(ctx, w.db, func(r *row) []any { return []any{&r.id, &r.vector} },
		`UPDATE vectors SET used_at = $1 WHERE workspace = $2 AND id IN (`+strings.Join(marks, ", ")+`) RETURNING id, vector`, args...)
	vectors := make(map[string][]byte, len(rows))
	for _, r := range rows {
		vectors[r.id] = r.vector
	}
	return vectors, err
}

// PutVectors caches vectors by id.
func (w *Workspace) PutVectors(ctx context.Context, vectors map[string][]byte) error {
	return w.transact(ctx, func(tx *sql.Tx) error {
		for id, vector := range vectors {
			if _, err := tx.ExecContext(ctx, `
				INSERT INTO vectors (workspace, id, used_at, size, vector) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (workspace, id) DO UPDATE SET used_at = excluded.used_at, size = excluded.size, vector = excluded.vector`,
				w.Name, id, time.Now().UnixMilli(), len(vector), vector); err != nil {
				return err
			}
		}
		return nil
	})
}

// TrimVectors evicts the least recently used vectors, until the rest fit in size bytes.
func (w *Workspace) TrimVectors(ctx context.Context, size int) error {
	_, err := w.db.ExecContext(ctx, `
		DELETE FROM vectors WHERE workspace = $1 AND id IN (
			SELECT id FROM (
				SELECT id, SUM(size) OVER (ORDER BY used_at DESC, id) AS filled FROM vectors WHERE workspace = $1
			) AS newest_first WHERE filled > $2)`, w.Name, size)
	return err
}

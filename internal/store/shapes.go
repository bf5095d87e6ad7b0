package store

import "context"

// Shape is the observed shape of a tool's results. Basis identifies the tool's definition at the time, so
// that a change to the tool invalidates the shape.
type Shape struct {
	Integration, Path, Basis string
	Shape                    []byte
}

// Shapes returns all the workspace's shapes.
func (w *Workspace) Shapes(ctx context.Context) ([]Shape, error) {
	fields := func(s *Shape) []any { return []any{&s.Integration, &s.Path, &s.Basis, &s.Shape} }
	return collect(ctx, w.db, fields, `SELECT integration, path, basis, shape FROM shapes WHERE workspace = $1`, w.Name)
}

// PutShape adds or replaces a shape. It fails if the integration is gone.
func (w *Workspace) PutShape(ctx context.Context, s Shape) error {
	_, err := w.db.ExecContext(ctx, `
		INSERT INTO shapes (workspace, integration, path, basis, shape) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, path) DO UPDATE SET basis = excluded.basis, shape = excluded.shape`,
		w.Name, s.Integration, s.Path, s.Basis, string(s.Shape))
	return err
}

// DeleteShape deletes a tool's shape, but only if it has the given basis.
func (w *Workspace) DeleteShape(ctx context.Context, path, basis string) error {
	_, err := w.db.ExecContext(ctx, `DELETE FROM shapes WHERE workspace = $1 AND path = $2 AND basis = $3`, w.Name, path, basis)
	return err
}

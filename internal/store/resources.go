package store

import "context"

// Resource is a small named document of a workspace, such as an LLMClient or a user.
type Resource struct {
	Kind, Name string
	Document   []byte
}

// Resources returns all the workspace's resources.
func (w *Workspace) Resources(ctx context.Context) ([]Resource, error) {
	return collect(ctx, w.db, func(r *Resource) []any { return []any{&r.Kind, &r.Name, &r.Document} },
		`SELECT kind, name, document FROM resources WHERE workspace = $1`, w.Name)
}

// PutResource adds or replaces a resource.
func (w *Workspace) PutResource(ctx context.Context, r Resource) error {
	_, err := w.db.ExecContext(ctx, `
		INSERT INTO resources (workspace, kind, name, document) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace, kind, name) DO UPDATE SET document = excluded.document`, w.Name, r.Kind, r.Name, string(r.Document))
	return err
}

// DeleteResource deletes a resource, if it exists.
func (w *Workspace) DeleteResource(ctx context.Context, kind, name string) error {
	_, err := w.db.ExecContext(ctx, `DELETE FROM resources WHERE workspace = $1 AND kind = $2 AND name = $3`, w.Name, kind, name)
	return err
}

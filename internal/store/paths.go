package store

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// Path is the permanent assignment of a path to a tool.
type Path struct{ Path, Integration, Tool string }

// Paths returns the paths that were assigned since a revision.
func (w *Workspace) Paths(ctx context.Context, since int64) (paths []Path, err error) {
	type row struct {
		first  Path
		others string
	}
	rows, err := collect(ctx, w.db, func(r *row) []any { return []any{&r.first.Path, &r.first.Integration, &r.first.Tool, &r.others} },
		`SELECT path, integration, tool, others FROM paths WHERE workspace = $1 AND revision > $2`, w.Name, since)
	for _, r := range rows {
		paths = append(paths, r.first)
		for line := range strings.Lines(r.others) {
			path, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			name, err := strconv.Unquote(quoted)
			if err != nil {
				return nil, fmt.Errorf("the stored path %q is damaged: %w", path, err)
			}
			paths = append(paths, Path{path, r.first.Integration, name})
		}
	}
	return paths, err
}

// putPaths stores paths that all belong to one integration, as one row: the first path in its columns, and
// the rest as lines in the column others.
func (w *Workspace) putPaths(ctx context.Context, tx *sql.Tx, paths []Path) error {
	if len(paths) == 0 {
		return nil
	}
	var others []byte
	for _, p := range paths[1:] {
		others = append(strconv.AppendQuote(append(append(others, p.Path...), ' '), p.Tool), '\n')
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO paths (workspace, path, integration, tool, others, revision) VALUES ($1, $2, $3, $4, $5, $6)`,
		w.Name, paths[0].Path, paths[0].Integration, []byte(paths[0].Tool), string(others), w.revision)
	return err
}

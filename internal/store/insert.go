package store

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// rowsAtOnce spreads what a statement costs, and with PostgreSQL its round trip.
const rowsAtOnce = 32

// insertAudit appends entries in order. An entry's id is the offset at which it ends, in a log that
// was start bytes long before.
func (w *Workspace) insertAudit(ctx context.Context, tx *sql.Tx, start int, entries []apitypes.AuditEntry) error {
	prepared := map[int]*sql.Stmt{} // by number of rows; they end with the transaction
	id := start
	var values []any
	for batch := range slices.Chunk(entries, rowsAtOnce) {
		values = values[:0]
		for _, e := range batch {
			id += EntrySize(&e)
			values = append(values, w.Name, id, e.Time.UnixMilli(), e.Caller, e.Face, e.Action, e.Integration, e.Tool, e.Path,
				e.Outcome, e.Detail, int64(math.Round(e.Ms*1000)), e.Bytes, []byte(e.Arguments), []byte(e.Result))
		}
		rows := len(batch)
		if prepared[rows] == nil {
			statement, err := tx.PrepareContext(ctx, `INSERT INTO audit (workspace, `+entryColumns+`) VALUES `+w.store.placeholders(rows, len(values)/rows)) //nolint:gosec // Both parts are ours.
			if err != nil {
				return err
			}
			prepared[rows] = statement
		}
		if _, err := prepared[rows].ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

// placeholders are numbered only where they must be: SQLite looks each number up among all the others.
func (s *Store) placeholders(rows, columns int) string {
	var all []string
	for row := range rows {
		places := slices.Repeat([]string{"?"}, columns)
		for column := 0; s.postgres != nil && column < columns; column++ {
			places[column] = "$" + strconv.Itoa(row*columns+column+1)
		}
		all = append(all, "("+strings.Join(places, ", ")+")")
	}
	return strings.Join(all, ", ")
}

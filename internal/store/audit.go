package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/toolwell/toolwell/internal/apitypes"
)

// An audit entry is evicted when it reaches this age, or when the workspace's newer entries fill this size.
// Usage is evicted by age alone.
const (
	MaxAuditAge  = 30 * 24 * time.Hour
	MaxAuditSize = 64 << 20
)

// EntrySize estimates the bytes that an entry takes on disk.
func EntrySize(e *apitypes.AuditEntry) int {
	const numbers = 80 // the numeric columns, the key and its index
	return numbers + len(e.Caller) + len(e.Face) + len(e.Action) + len(e.Integration) + len(e.Tool) + len(e.Path) +
		len(e.Outcome) + len(e.Detail) + len(e.Arguments) + len(e.Result)
}

const entryColumns = "id, at, caller, face, action, integration, tool, path, outcome, detail, micros, bytes, arguments, result"

// PutAudit appends entries, adds to the usage, and evicts entries past the age or size limit, in one transaction.
func (w *Workspace) PutAudit(ctx context.Context, entries []apitypes.AuditEntry, usage map[UsageKey]Usage) error {
	size := 0
	for i := range entries {
		size += EntrySize(&entries[i])
	}
	return w.transact(ctx, func(tx *sql.Tx) error {
		// The row stays locked until the commit, so ids appear in order however many replicas write.
		var end int
		if err := tx.QueryRowContext(ctx, `UPDATE workspaces SET audit_end = audit_end + $2 WHERE name = $1 RETURNING audit_end`, w.Name, size).Scan(&end); err != nil {
			return err
		}
		if err := w.insertAudit(ctx, tx, end-size, entries); err != nil {
			return err
		}
		if err := w.addUsage(ctx, tx, usage); err != nil {
			return err
		}
		if w.store.postgres != nil {
			return nil // a background job evicts, so that not every replica does
		}
		return w.evictAudit(ctx, tx, end)
	})
}

// Evict deletes the entries, usage and outputs that are past their age or size limit.
func (w *Workspace) Evict(ctx context.Context) error {
	end, err := w.AuditEnd(ctx)
	if err == nil {
		err = w.evictAudit(ctx, w.db, int(end))
	}
	if err == nil {
		err = w.tidyOutputs(ctx)
	}
	return err
}

func (w *Workspace) evictAudit(ctx context.Context, tx querier, end int) error {
	oldest := time.Now().Add(-MaxAuditAge).UnixMilli()
	if _, err := tx.ExecContext(ctx, `
		DELETE FROM audit WHERE workspace = $1 AND id < COALESCE(
			(SELECT id FROM audit WHERE workspace = $1 AND id > $2 AND at >= $3 ORDER BY id LIMIT 1), $4)`,
		w.Name, end-MaxAuditSize, oldest, end+1); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM usage WHERE workspace = $1 AND at < $2`, w.Name, oldest)
	return err
}

// EntryFilter selects entries. A zero field matches everything.
type EntryFilter struct {
	Caller, Face, Integration, Outcome string
	// Tool is a path, or an upstream's own name.
	Tool string
	// Action selects one action, and Except excludes one.
	Action, Except string
	Since, Until   time.Time
	// After and Before are ids. Entries come oldest first if After is set, and otherwise newest first.
	After, Before int64
	Limit         int
}

// Entries returns the entries that match.
func (w *Workspace) Entries(ctx context.Context, f EntryFilter) ([]apitypes.AuditEntry, error) {
	conditions, args := []string{"workspace = $1", "at >= $2"}, []any{w.Name, max(f.Since.UnixMilli(), time.Now().Add(-MaxAuditAge).UnixMilli())}
	var until int64
	if !f.Until.IsZero() {
		until = f.Until.UnixMilli()
	}
	for _, c := range []struct {
		condition string
		value     any
	}{
		{"caller = $", f.Caller}, {"face = $", f.Face}, {"integration = $", f.Integration}, {"outcome = $", f.Outcome},
		{"(path = $ OR tool = $)", f.Tool}, {"action = $", f.Action}, {"action <> $", f.Except}, {"id > $", f.After}, {"id < $", f.Before}, {"at <= $", until},
	} {
		if c.value != "" && c.value != int64(0) {
			args = append(args, c.value)
			conditions = append(conditions, strings.ReplaceAll(c.condition, "$", fmt.Sprint("$", len(args))))
		}
	}
	order := "DESC"
	if f.After != 0 {
		order = "ASC"
	}
	type row struct {
		apitypes.AuditEntry
		at, micros int64
	}
	rows, err := collect(ctx, w.db, func(r *row) []any {
		return []any{
			&r.ID, &r.at, &r.Caller, &r.Face, &r.Action, &r.Integration, &r.Tool, &r.Path, &r.Outcome, &r.Detail, &r.micros, &r.Bytes,
			(*[]byte)(&r.Arguments), (*[]byte)(&r.Result),
		}
	}, fmt.Sprintf(`SELECT %s FROM audit WHERE %s ORDER BY id %s LIMIT %d`, entryColumns, strings.Join(conditions, " AND "), order, f.Limit), args...)
	entries := make([]apitypes.AuditEntry, len(rows))
	for i, r := range rows {
		r.Time, r.Ms = time.UnixMilli(r.at).UTC(), float64(r.micros)/1000
		entries[i] = r.AuditEntry
	}
	return entries, err
}

// AuditEnd returns the id of the last entry that was ever written, or 0.
func (w *Workspace) AuditEnd(ctx context.Context) (end int64, err error) {
	err = w.db.QueryRowContext(ctx, `SELECT audit_end FROM workspaces WHERE name = $1`, w.Name).Scan(&end)
	return end, err
}

// Package store keeps workspaces in SQL. It is handed secrets only after they are encrypted.
package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. When a method returns, what it wrote is on disk.
type Store struct {
	db *sql.DB
	// postgres is nil on SQLite, which one process owns.
	postgres *postgres
}

// Open opens an SQLite file, making it if need be, and brings its schema up to date.
func Open(ctx context.Context, path string) (*Store, error) {
	// Create the file as private, since SQLite gives its WAL and other files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	address := url.URL{Scheme: "file", Opaque: (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()}
	s, err := open(ctx, address.String()+"?_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=busy_timeout(10000)&")
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s, nil
}

// OpenMemory returns an empty store that lasts until it is closed.
func OpenMemory(ctx context.Context) (*Store, error) { return open(ctx, ":memory:?") }

func open(ctx context.Context, address string) (*Store, error) {
	db, err := sql.Open("sqlite", address+"_pragma=foreign_keys(on)&_pragma=secure_delete(fast)&_pragma=temp_store(memory)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // calls read snapshots, not the database
	if err := migrate(ctx, goose.DialectSQLite3, db); err != nil {
		db.Close()
		return nil, err
	}
	return &Store{db: db}, nil
}

func migrate(ctx context.Context, dialect goose.Dialect, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it was written by a newer Toolwell (format %d; this one reads up to %d), and is untouched; upgrade Toolwell", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (s *Store) Close() error {
	if s.postgres != nil {
		defer s.postgres.close()
	}
	return s.db.Close()
}

// Ping returns an error if the database cannot be reached.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

// HasSecrets reports whether anything encrypted is stored, which a new key could not open.
func (s *Store) HasSecrets(ctx context.Context) (has bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM secrets) OR EXISTS (SELECT 1 FROM integrations)`).Scan(&has)
	return has, err
}

func (s *Store) transact(ctx context.Context, write func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit it does nothing.
	if err := write(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// querier is a database, or a transaction in it.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func singleColumn[T any](value *T) []any { return []any{value} }

// collect runs a query, and fills one T from each row through the pointers that fields gives.
func collect[T any](ctx context.Context, db querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := rows.Scan(fields(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

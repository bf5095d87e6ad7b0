package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// detectPooler reports whether connections go through a pooler. PostgreSQL greets a client with the id of the
// session's process. A pooler has no one session to name, and so makes an id up.
func detectPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var process uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process)
	return process != conn.PgConn().PID(), err
}

// unpreparedConnector makes connections on which Prepare leaves nothing in the session. Even a transaction's own
// statements would stay there, since database/sql closes them after the commit, when the pooler has taken the
// session back.
type unpreparedConnector struct{ driver.Connector }

func (c unpreparedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return unpreparedConn{conn.(*stdlib.Conn)}, nil
}

type unpreparedConn struct{ *stdlib.Conn }

func (c unpreparedConn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	return unpreparedStatement{c.Conn, query}, nil
}

// unpreparedStatement sends its query each time that it runs.
type unpreparedStatement struct {
	conn  *stdlib.Conn
	query string
}

func (s unpreparedStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s unpreparedStatement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

func (unpreparedStatement) Close() error  { return nil }
func (unpreparedStatement) NumInput() int { return -1 } // unknown

// Exec and Query are required by the interface, but database/sql calls the methods that take a context.
func (unpreparedStatement) Exec([]driver.Value) (driver.Result, error) {
	return nil, errors.ErrUnsupported
}

func (unpreparedStatement) Query([]driver.Value) (driver.Rows, error) {
	return nil, errors.ErrUnsupported
}

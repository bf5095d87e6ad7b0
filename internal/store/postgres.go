package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	connectTimeout = 5 * time.Second
	channel        = "toolwell"
	// listenerPing is how often an idle listener checks its connection, and listenerRetry how often a
	// disconnected listener tries to reconnect.
	listenerPing  = 2 * time.Second
	listenerRetry = 200 * time.Millisecond
)

// postgres holds the connection pools of a store that replicas share, for locks, notifications and jobs.
type postgres struct {
	pool *pgxpool.Pool
	// locks is a separate pool, since the holder of a lock needs another connection to do its work.
	locks *pgxpool.Pool
}

// OpenPostgres connects to PostgreSQL, and brings its schema up to date. Several replicas may call it at the
// same time.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the database's URL cannot be read; write postgres://USER:PASSWORD@HOST:PORT/NAME, with any signs in the password percent-encoded")
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	if !strings.Contains(address, "pool_max_conns") {
		config.MaxConns = 12
	}
	locks := config.Copy()
	locks.MaxConns = 4
	p := &postgres{}
	if p.pool, err = pgxpool.NewWithConfig(ctx, config); err == nil {
		p.locks, err = pgxpool.NewWithConfig(ctx, locks)
	}
	if err != nil {
		return nil, err
	}
	s := &Store{db: stdlib.OpenDBFromPool(p.pool), postgres: p}
	unlock, err := p.lock(ctx, "migrations")
	if err == nil {
		if err = migrate(ctx, goose.DialectPostgres, s.db); err == nil {
			err = p.migrateJobs(ctx)
		}
		unlock()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open the database %s: %w", config.ConnConfig.Database, err)
	}
	return s, nil
}

func (p *postgres) close() {
	p.locks.Close()
	p.pool.Close()
}

// lock holds an advisory lock, which ends with its connection if the replica dies.
func (p *postgres) lock(ctx context.Context, name string) (unlock func(), err error) {
	conn, err := p.locks.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended($1, 0))`, "toolwell/"+name); err != nil {
		conn.Release()
		return nil, err
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		if _, err := conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`); err != nil {
			_ = conn.Conn().Close(ctx)
		}
		conn.Release()
	}, nil
}

// Lock takes a named lock in this workspace, which excludes other replicas. On SQLite it does nothing.
func (w *Workspace) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if w.store.postgres == nil {
		return func() {}, nil
	}
	return w.store.postgres.lock(ctx, w.Name+"/"+name)
}

// Announce tells every replica that something in this workspace has changed: what subject names or, if
// subject is empty, the configuration.
func (w *Workspace) Announce(ctx context.Context, subject string) (err error) {
	if w.store.postgres != nil {
		_, err = w.db.ExecContext(ctx, `SELECT pg_notify($1, $2)`, channel, w.Name+" "+subject)
	}
	return err
}

// Listener is told what replicas announce. Its functions are called one at a time.
type Listener struct {
	Announced func(workspace, subject string)
	// Connected is called each time listening starts, since announcements may have been missed until then.
	Connected func()
	Lost      func(error)
}

// Listen delivers announcements to l until ctx ends, and reconnects if the connection is lost.
func (s *Store) Listen(ctx context.Context, l Listener) {
	for reported := false; ; {
		connected, err := s.postgres.listen(ctx, l)
		if ctx.Err() != nil {
			return
		}
		if connected || !reported {
			l.Lost(err)
		}
		reported = true
		select {
		case <-ctx.Done():
		case <-time.After(listenerRetry):
		}
	}
}

func (p *postgres) listen(ctx context.Context, l Listener) (connected bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, p.pool.Config().ConnConfig)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return false, err
	}
	l.Connected()
	for {
		waiting, cancel := context.WithTimeout(ctx, listenerPing)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		if err == nil {
			workspace, subject, _ := strings.Cut(notification.Payload, " ")
			l.Announced(workspace, subject)
			continue
		}
		asking, cancel := context.WithTimeout(ctx, listenerPing)
		pingErr := conn.Ping(asking)
		cancel()
		if pingErr != nil {
			p.pool.Reset() // what ended this connection has probably ended the others
			p.locks.Reset()
			return true, errors.Join(err, pingErr)
		}
	}
}

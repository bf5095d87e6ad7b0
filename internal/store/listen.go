package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "toolwell"
	// pollEvery is how often a listener looks for changes of which no notification came. A poll that takes
	// pollTimeout means that the connection has died.
	pollEvery   = time.Second
	pollTimeout = 2 * time.Second
	// listenerRetry is how often a disconnected listener tries to reconnect.
	listenerRetry = 200 * time.Millisecond
)

// Announce tells every replica at once that something in this workspace has changed: the sign-in that subject
// names or, if subject is empty, the configuration. A replica that is not told finds the change at its next poll.
func (w *Workspace) Announce(ctx context.Context, subject string) (err error) {
	if w.store.postgres != nil {
		_, err = w.db.ExecContext(ctx, `SELECT pg_notify($1, $2)`, channel, w.Name+" "+subject)
	}
	return err
}

// Listener is told what replicas change. Its functions are called one at a time.
type Listener struct {
	// Announced may be called twice for one change.
	Announced func(workspace, subject string)
	// Connected is called each time listening starts, since changes may have been missed until then.
	Connected func()
	Lost      func(error)
}

// Listen tells l of changes until ctx ends, and reconnects if the connection is lost.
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
	if !p.behindPooler { // a pooler would hand the listening session to other clients
		if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
			return false, err
		}
	}
	known, err := poll(ctx, conn)
	if err != nil {
		return false, err
	}
	l.Connected()
	for {
		deliverNotifications(ctx, conn, l)
		current, err := poll(ctx, conn)
		if err != nil {
			p.pool.Reset() // what ended this connection has probably ended the others
			p.locks.Reset()
			return true, err
		}
		announceDifferences(known, current, l)
		known = current
	}
}

// deliverNotifications returns when the next poll is due, or sooner if the connection fails.
func deliverNotifications(ctx context.Context, conn *pgx.Conn, l Listener) {
	ctx, cancel := context.WithTimeout(ctx, pollEvery)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		workspace, subject, _ := strings.Cut(notification.Payload, " ")
		l.Announced(workspace, subject)
	}
}

// topic is what an announcement is about.
type topic struct{ workspace, subject string }

// version differs after each change of a topic.
type version struct{ created, revision int64 }

// poll reads the version of every topic, in one query. A sign-in is written without a new revision of its
// workspace, so its version is the transaction that wrote its row.
func poll(ctx context.Context, conn *pgx.Conn) (map[topic]version, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	rows, err := conn.Query(ctx, `
		SELECT name, '', created_at, revision FROM workspaces UNION ALL
		SELECT workspace, substr(name, length('oauth/') + 1), 0, xmin::text::bigint FROM secrets WHERE name LIKE 'oauth/%'`)
	if err != nil {
		return nil, err
	}
	versions := map[topic]version{}
	var t topic
	var v version
	_, err = pgx.ForEachRow(rows, []any{&t.workspace, &t.subject, &v.created, &v.revision}, func() error {
		versions[t] = v
		return nil
	})
	return versions, err
}

func announceDifferences(before, after map[topic]version, l Listener) {
	for t, v := range after {
		if before[t] != v {
			l.Announced(t.workspace, t.subject)
		}
	}
	for t := range before {
		if _, exists := after[t]; !exists {
			l.Announced(t.workspace, t.subject)
		}
	}
}

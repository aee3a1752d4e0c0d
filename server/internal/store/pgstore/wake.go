package pgstore

import (
	"context"
	"encoding/hex"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	// pollEvery is the longest that another server's event goes unnoticed without LISTEN.
	pollEvery = 250 * time.Millisecond
	// listenAgainAfter is the wait before a lost LISTEN connection is made again.
	listenAgainAfter = time.Second
)

var errPooled = errors.New("the connection goes through a pooler")

// channel carries notifications: a sender, and then in hexadecimal a namespace whose watchers are to wake.
func (s *Store) channel() string { return "hookseal_" + strconv.FormatInt(s.lockKey(), 16) }

// poll passes on the changes that other servers have made since a given time. It runs even
// while LISTEN seems to work, because a connection that has silently died looks the same.
func (s *Store) poll(ctx context.Context, since time.Time, every time.Duration) {
	for wake.Sleep(ctx, every) {
		var namespaces []string
		q := s.newQuery(readNames(&namespaces), `SELECT DISTINCT namespace FROM hookseal.lanes WHERE lane IN ($1, $2) AND added_at >= $3`,
			int16(event.QueuedLane), int16(event.LeasedLane), since.UnixMicro())
		now, err := s.Ask(ctx, question{Query: q})
		if err != nil {
			continue // The batches report an outage.
		}
		if now.Before(since) { // The database's clock was set back, so changes may have been missed.
			s.Changed("")
		}
		for _, namespace := range namespaces {
			s.Changed(namespace)
		}
		since = now
	}
}

// listen passes other servers' changes on at once, where LISTEN is available.
func (s *Store) listen(ctx context.Context) {
	for again := true; again; again = wake.Sleep(ctx, listenAgainAfter) {
		// Other errors are not logged, because the batches report an outage and poll misses nothing.
		if errors.Is(s.listenOnce(ctx), errPooled) {
			s.log.Info("PostgreSQL is behind a connection pooler, so this server polls for other servers' events", "every", pollEvery.String())
			return
		}
	}
}

func (s *Store) listenOnce(ctx context.Context) error {
	config := s.pool.ConnConfig.Copy()
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) {
		if len(n.Payload) < len(s.sender) || n.Payload[:len(s.sender)] == s.sender {
			return
		}
		if namespace, err := hex.DecodeString(n.Payload[len(s.sender):]); err == nil {
			s.Changed(string(namespace))
		}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// A pooler makes up the process ID that it announces. In transaction mode it would
	// accept LISTEN, and then give the notifications to whichever client comes next.
	var process int64
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&process); err != nil {
		return err
	}
	if process != int64(conn.PgConn().PID()) {
		return errPooled
	}
	_, err = conn.Exec(ctx, "LISTEN "+s.channel())
	for err == nil {
		err = conn.PgConn().WaitForNotification(ctx)
	}
	return err
}

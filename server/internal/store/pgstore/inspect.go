package pgstore

import (
	"context"
	"errors"
	"fmt"
)

// prepare does all that can refuse a database at start.
func (s *Store) prepare(ctx context.Context) error {
	mayLose, err := s.checkSettings(ctx)
	if err != nil {
		return err
	}
	if mayLose {
		s.log.Warn("PostgreSQL replicates asynchronously, so a failover may lose acknowledged events: set synchronous_standby_names")
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.send(ctx, &batch{})
}

// Inspect implements remote.Backend. Settings change and primaries fail over, so it
// runs for as long as the store is open.
func (b backend) Inspect(ctx context.Context) error {
	if _, err := b.checkSettings(ctx); err != nil {
		return b.failed(err)
	}
	return b.Send(ctx, &batch{})
}

// checkSettings returns why the database cannot be trusted with events, and
// reports whether it has standbys of which none is synchronous.
//
// It also ends the session of a server that was cut off or frozen in the middle of a batch,
// and so still holds the lock. No timeout of PostgreSQL 15 covers a half-received pipeline.
func (s *Store) checkSettings(ctx context.Context) (onlyAsynchronous bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var version int
	var fsync, readOnly bool
	err := s.batches.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::integer / 10000, current_setting('fsync')::boolean,
		       current_setting('transaction_read_only')::boolean,
		       current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication),
		       (SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)
		        WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
		          AND datname = current_database() AND usename = current_user
		          AND wait_event_type = 'Client' AND state_change < now() - $2::interval)`,
		s.lockKey(), s.timeout).Scan(&version, &fsync, &readOnly, &onlyAsynchronous, nil)
	switch {
	case err != nil:
		return false, err
	case version < 15:
		return false, fmt.Errorf("it is version %d: use PostgreSQL 15 or later", version)
	case !fsync:
		return false, errors.New("it never syncs its log, so a power cut may lose or corrupt events: set fsync = on")
	case readOnly:
		return false, errors.New("it is read-only: connect to the primary, with default_transaction_read_only off")
	}
	return onlyAsynchronous, nil
}

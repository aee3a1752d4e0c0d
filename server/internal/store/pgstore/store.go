// Package pgstore keeps events in PostgreSQL, so that several servers can share
// them. Rules run in Go, in package remote; PostgreSQL only compares and sets.
package pgstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

// Store is an event.Store.
type Store struct {
	*remote.Store[*query]
	*settings
	// There are two pools, so that batches never wait for the reads of payloads and backups.
	batches, reads *pgxpool.Pool
	// sender starts each of this server's notifications, so that it can ignore them.
	sender string
	log    *slog.Logger

	stopWorkers context.CancelFunc
	workers     sync.WaitGroup
}

var _ event.Store = (*Store)(nil)

// Open connects to the database that url names (docs/postgres.md has its form), and
// creates or migrates Hookseal's schema. It refuses a database that could lose a commit.
func Open(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	return open(ctx, url, log, pollEvery)
}

func open(ctx context.Context, url string, log *slog.Logger, pollEvery time.Duration) (*Store, error) {
	settings, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the PostgreSQL URL is not valid: %w", err)
	}
	s := &Store{settings: settings, sender: rand.Text(), log: log}
	if err := s.connect(ctx); err != nil {
		return nil, fmt.Errorf("cannot use PostgreSQL: %w", plain(err))
	}
	s.Store = remote.Start(remote.Options[*query]{
		Name: "PostgreSQL", Log: log, Shards: []remote.Backend[*query]{backend{s}}, ShardOf: func(event.Key) int { return 0 },
	})
	// This teaches the store the database's time. A failure is an outage, which calls report.
	opened, _ := s.now(ctx)

	ctx, s.stopWorkers = context.WithCancel(context.WithoutCancel(ctx))
	s.workers.Go(func() { s.listen(ctx) })
	s.workers.Go(func() { s.poll(ctx, opened, pollEvery) })
	s.workers.Go(func() { s.deleteExpired(ctx) })
	s.workers.Go(func() { s.keepRecounting(ctx) })
	return s, nil
}

func (s *Store) connect(ctx context.Context) (err error) {
	// Batches use one connection at a time. The others are for replacing one that pgx is still closing.
	config := s.pool.Copy()
	config.MinConns, config.MinIdleConns, config.MaxConns = 0, 0, 16
	if s.batches, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	if s.reads, err = pgxpool.NewWithConfig(ctx, s.pool); err != nil {
		s.batches.Close()
		return err
	}
	if err = s.prepare(ctx); err != nil {
		s.disconnect()
	}
	return err
}

// disconnect does not wait, because pgx takes 15 seconds to give up on a database that does not answer.
func (s *Store) disconnect() {
	go s.batches.Close()
	go s.reads.Close()
}

// Close implements event.Store. Calls in progress fail.
func (s *Store) Close() error {
	s.stopWorkers()
	err := s.Store.Close()
	s.workers.Wait()
	s.disconnect()
	return err
}

// plain returns an error that has only one line of text, fit for a log. It hides
// the store's own time limit, which callers would take for their deadline.
func plain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no answer in time: it is unreachable or overloaded, or is waiting for a synchronous standby")
	}
	return errors.New(strings.Join(strings.Fields(err.Error()), " "))
}

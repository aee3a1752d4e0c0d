package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// placesPerSwap is about how many index entries PostgreSQL reads in the time that one swap takes.
const placesPerSwap = 32

// Scan implements event.Store.
func (s *Store) Scan(ctx context.Context, r event.Range) (event.Page, error) {
	after := r.After.Due.UnixMicro()
	if r.After.Due.IsZero() && r.After.ID == "" {
		if after = math.MinInt64; r.Reverse {
			after = math.MaxInt64
		}
	}
	var places []event.Place
	q := s.newQuery(func(rows pgx.Rows) error {
		places = nil
		var due int64
		var id []byte
		_, err := pgx.ForEachRow(rows, []any{&due, &id}, func() error {
			places = append(places, event.Place{Due: time.UnixMicro(due), ID: string(id)})
			return nil
		})
		return err
	}, `SELECT * FROM hookseal.scan($1, $2, $3, $4, $5, $6, $7)`,
		[]byte(r.Namespace), int16(r.Lane), []byte(r.Group), after, []byte(r.After.ID), r.Reverse, r.Limit)
	now, err := s.Ask(ctx, question{Query: q, Cost: r.Limit / placesPerSwap})
	if err != nil {
		return event.Page{}, err
	}
	return event.Page{Places: places, Now: now}, nil
}

// Groups implements event.Store.
func (s *Store) Groups(ctx context.Context, namespace string, lane event.Lane, after string, n int) ([]string, error) {
	var groups []string
	q := s.newQuery(readNames(&groups), `SELECT * FROM hookseal.next_groups($1, $2, $3, $4)`,
		[]byte(namespace), int16(lane), []byte(after), min(n, math.MaxInt32))
	if _, err := s.Ask(ctx, question{Query: q, Cost: n}); err != nil {
		return nil, err
	}
	return groups, nil
}

// readNames returns a function that reads one column of bytes into names.
func readNames(names *[]string) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*names, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
			var name []byte
			err := row.Scan(&name)
			return string(name), err
		})
		return err
	}
}

// Counts implements event.Store.
func (s *Store) Counts(ctx context.Context, prefix string) (map[string]event.Counts, error) {
	all := map[string]event.Counts{}
	q := s.newQuery(func(rows pgx.Rows) error {
		clear(all)
		return addCounts(rows, all)
	}, `SELECT namespace, lane, row_count, bytes FROM hookseal.lanes WHERE substring(namespace FOR length($1::bytea)) = $1`, []byte(prefix))
	if _, err := s.Ask(ctx, question{Query: q, Cost: placesPerSwap}); err != nil {
		return nil, err
	}
	return all, nil
}

func addCounts(rows pgx.Rows, all map[string]event.Counts) error {
	var (
		namespace    []byte
		lane         uint8
		count, bytes int64
	)
	_, err := pgx.ForEachRow(rows, []any{&namespace, &lane, &count, &bytes}, func() error {
		if lane >= uint8(event.Lanes) {
			return fmt.Errorf("the table lanes has the unknown lane %d", lane)
		}
		counts := all[string(namespace)]
		counts.Rows[lane], counts.Bytes = count, counts.Bytes+bytes
		all[string(namespace)] = counts
		return nil
	})
	return err
}

// Payloads implements event.Store. They go around the batches, which they would hold up.
func (s *Store) Payloads(ctx context.Context, keys []event.Key) ([][]byte, error) {
	if err := s.Ready(ctx, 0); err != nil || len(keys) == 0 {
		return nil, err
	}
	payloads := make([][]byte, len(keys))
	if err := s.read(ctx, s.reads, s.missingPayloads(keys, payloads)); err != nil {
		return nil, err
	}
	// A missing payload makes a dead letter, but that connection may lead to a former
	// primary. A batch runs only on the primary, so it asks again there.
	if q := s.missingPayloads(keys, payloads); q != nil {
		if _, err := s.Ask(ctx, question{Query: q, Cost: len(keys)}); err != nil {
			return nil, err
		}
	}
	return payloads, nil
}

// missingPayloads returns a query that fills in the nil payloads, or nil if there are none.
func (s *Store) missingPayloads(keys []event.Key, payloads [][]byte) *query {
	var namespaces, ids [][]byte
	var indexes []int
	for i, key := range keys {
		if payloads[i] == nil {
			namespaces, ids, indexes = append(namespaces, []byte(key.Namespace)), append(ids, []byte(key.ID)), append(indexes, i)
		}
	}
	if indexes == nil {
		return nil
	}
	return s.newQuery(func(rows pgx.Rows) error {
		var n int
		var payload []byte
		_, err := pgx.ForEachRow(rows, []any{&n, &payload}, func() error {
			payloads[indexes[n-1]] = payload
			return nil
		})
		return err
	}, `SELECT * FROM hookseal.payloads_of($1, $2)`, namespaces, ids)
}

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, arguments ...any) (pgx.Rows, error)
}

// read runs a query outside the batches, with time enough for the largest payload.
func (s *Store) read(ctx context.Context, db querier, q *query) error {
	return s.withTimeLimit(ctx, func(ctx context.Context) error {
		rows, err := db.Query(ctx, q.sql, q.arguments...)
		if err != nil {
			return err
		}
		defer rows.Close()
		return q.read(rows)
	})
}

// withTimeLimit makes a call outside the batches, and returns an error that a store may return.
func (s *Store) withTimeLimit(ctx context.Context, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, s.timeLimit(limit.Message))
	defer cancel()
	if err := call(limited); err != nil {
		return cmp.Or(ctx.Err(), s.unavailable(err))
	}
	return nil
}

package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	expireEvery = time.Second
	// expireStep is more than a batch can add, so deleting keeps up with any load.
	expireStep = 2048
)

// deleteExpired removes expired rows in steps, between which other calls run.
func (s *Store) deleteExpired(ctx context.Context) {
	for wake.Sleep(ctx, expireEvery) {
		for deleted := expireStep; deleted == expireStep; {
			q := s.newQuery(func(rows pgx.Rows) (err error) {
				deleted, err = pgx.CollectOneRow(rows, pgx.RowTo[int])
				return err
			}, `SELECT hookseal.delete_expired($1)`, expireStep)
			if _, err := s.Ask(ctx, question{Query: q}); err != nil {
				break // The batches report an outage.
			}
		}
	}
}

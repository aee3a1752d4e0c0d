package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// A row's place is among its own columns, so no place can outlive its row. What a
// row that is deleted or edited by hand leaves wrong is the table lanes, and its payload.
const (
	recountEvery = 10 * time.Minute
	// mostRecounted is the most rows that a namespace may have to be recounted, because all batches wait meanwhile.
	mostRecounted = 50_000

	// emptiedNamespaces lists the namespaces that have a count for a lane in which no scan finds a row.
	emptiedNamespaces = `
		SELECT DISTINCT namespace FROM hookseal.lanes l
		WHERE (SELECT r.due FROM hookseal.records r
		       WHERE r.lane > 0 AND (r.namespace, r.lane) = (l.namespace, l.lane)
		         AND (r.lane_group, r.due) >= ('', coalesce(l.head, 9223372036854775807))
		       ORDER BY r.lane_group, r.due LIMIT 1) IS NULL`

	// recountLanes corrects the lanes of the namespace $1, deletes its payloads that have no row, and returns whether any lane was wrong.
	recountLanes = `
		WITH recorded AS (
			SELECT * FROM hookseal.lanes WHERE namespace = $1
		), allowed AS (
			SELECT coalesce(sum(row_count), 0) <= $2 AS yes FROM recorded
		), actual AS (
			SELECT lane, count(*) AS row_count, sum(payload_size) AS bytes, min(due) FILTER (WHERE lane_group = '') AS head
			FROM hookseal.records WHERE (SELECT yes FROM allowed) AND lane > 0 AND namespace = $1 GROUP BY lane
		), wrong AS (
			SELECT lane, a.row_count, a.bytes, a.head FROM actual a FULL JOIN recorded r USING (lane)
			WHERE (SELECT yes FROM allowed) AND (a.row_count, a.bytes, a.head) IS DISTINCT FROM (r.row_count, r.bytes, r.head)
		), emptied AS (
			DELETE FROM hookseal.lanes WHERE namespace = $1 AND lane IN (SELECT lane FROM wrong WHERE row_count IS NULL)
		), corrected AS (
			INSERT INTO hookseal.lanes SELECT $1, lane, row_count, bytes, head FROM wrong WHERE row_count IS NOT NULL
			ON CONFLICT (namespace, lane) DO UPDATE SET row_count = excluded.row_count, bytes = excluded.bytes, head = excluded.head
		), freed AS (
			DELETE FROM hookseal.payloads p WHERE EXISTS (SELECT FROM wrong) AND namespace = $1
			AND NOT EXISTS (SELECT FROM hookseal.records r WHERE (r.namespace, r.id) = (p.namespace, p.id) OFFSET 0)
		)
		SELECT EXISTS (SELECT FROM wrong)`
)

// Repair implements event.Store.
func (s *Store) Repair(ctx context.Context, r event.Range, _ []event.Place) error {
	return s.recount(ctx, r.Namespace)
}

// recount runs in a batch, whose lock keeps every server from writing meanwhile.
func (s *Store) recount(ctx context.Context, namespace string) error {
	var wasWrong bool
	q := s.newQuery(func(rows pgx.Rows) (err error) {
		wasWrong, err = pgx.CollectOneRow(rows, pgx.RowTo[bool])
		return err
	}, recountLanes, []byte(namespace), mostRecounted)
	if _, err := s.Ask(ctx, question{Query: q, Cost: mostRecounted / placesPerSwap}); err != nil || !wasWrong {
		return err
	}
	s.log.Error("events were deleted or changed in PostgreSQL, so their inbox was recounted: check that nothing else writes to Hookseal's tables",
		"namespace", namespace)
	s.Changed(namespace)
	return nil
}

// keepRecounting removes the counts of deleted rows, which no scan shows and so no caller asks to repair.
func (s *Store) keepRecounting(ctx context.Context) {
	for wake.Sleep(ctx, recountEvery) {
		_ = s.recountEmptied(ctx) // The batches report an outage.
	}
}

func (s *Store) recountEmptied(ctx context.Context) error {
	var namespaces []string
	err := s.read(ctx, s.reads, s.newQuery(readNames(&namespaces), emptiedNamespaces))
	for i := 0; i < len(namespaces) && err == nil; i++ {
		err = s.recount(ctx, namespaces[i])
	}
	return err
}

package pgstore

import (
	"context"

	"github.com/hookseal/hookseal/server/internal/event"
)

// namesPerPage is how many namespaces or IDs one query reads.
const namesPerPage = 256

// These list names in order, from $1 on. The first looks up one index entry for each namespace, however many rows it has.
const (
	namespacesFrom = `
		WITH RECURSIVE found (namespace) AS (
			(SELECT namespace FROM hookseal.records WHERE namespace >= $1 ORDER BY namespace LIMIT 1)
			UNION ALL
			SELECT (SELECT r.namespace FROM hookseal.records r WHERE r.namespace > found.namespace ORDER BY r.namespace LIMIT 1)
			FROM found WHERE namespace IS NOT NULL)
		SELECT namespace FROM found WHERE namespace IS NOT NULL LIMIT $2`
	idsFrom = `SELECT id FROM hookseal.records WHERE id >= $1 AND namespace = $3 ORDER BY id LIMIT $2`
)

// Keys implements event.Store. It reads no row of a namespace that is not wanted.
func (s *Store) Keys(ctx context.Context, wanted func(namespace string) bool, visit func(event.Key) error) error {
	return s.eachName(ctx, func(namespace string) error {
		if !wanted(namespace) {
			return nil
		}
		return s.eachName(ctx, func(id string) error { return visit(event.Key{Namespace: namespace, ID: id}) }, idsFrom, []byte(namespace))
	}, namespacesFrom)
}

// eachName visits all the names that a query lists, page by page.
func (s *Store) eachName(ctx context.Context, visit func(string) error, sql string, more ...any) error {
	for from := ""; ; {
		var names []string
		q := s.newQuery(readNames(&names), sql, append([]any{[]byte(from), namesPerPage}, more...)...)
		if _, err := s.Ask(ctx, question{Query: q, Cost: namesPerPage}); err != nil {
			return err
		}
		for _, name := range names {
			if err := visit(name); err != nil {
				return err
			}
		}
		if len(names) < namesPerPage {
			return nil
		}
		from = names[len(names)-1] + "\x00"
	}
}

package pgstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/pgstore/pgtest"
)

func TestTheCountsAndPayloadOfARowThatIsDeletedByHandGoAway(t *testing.T) {
	t.Parallel()
	postgres, ctx := pgtest.Shared(t), t.Context()
	s := mustOpen(t, postgres.URL())
	waiting := queued()
	waiting.Lane, waiting.Group = event.WaitingLane, "g"
	require.NoError(t, put(ctx, s, queued(), "lost"))
	require.NoError(t, put(ctx, s, waiting, "kept"))
	require.Empty(t, postgres.Do(t, s.sql(emptiedNamespaces)))
	postgres.Do(t, s.sql(`DELETE FROM hookseal.records WHERE id = 'lost'`))

	require.NoError(t, s.recountEmptied(ctx))
	counts, err := s.Counts(ctx, "")
	require.NoError(t, err)
	require.Equal(t, map[string]event.Counts{"ns": {Rows: [event.Lanes]int64{event.WaitingLane: 1}, Bytes: 1}}, counts)
	payloads, err := s.Payloads(ctx, keys("lost", "kept"))
	require.NoError(t, err)
	require.Equal(t, [][]byte{nil, []byte("p")}, payloads)
}

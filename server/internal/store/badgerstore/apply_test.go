package badgerstore

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOverlayYieldsEachRowOnceAndInOrder(t *testing.T) {
	s := openNew(t)
	s.put(claim, numbered(3000)...)
	var previous hash
	for h := range s.active.sortedRows {
		require.Negative(t, bytes.Compare(previous[:], h[:]))
		previous = h
	}
	require.Equal(t, s.active.rows, maps.Collect(s.active.sortedRows))
}

func TestRowsReachTheIndexWhileAFlushIsStuck(t *testing.T) {
	s, ids := openNew(t), numbered(2*transactionKeys)
	olderLog := filepath.Join(s.dir.index(), "00000.mem")
	require.NoError(t, os.WriteFile(olderLog, nil, 0o600))
	s.put(claim, ids...)
	s.apply()
	require.NoError(t, os.Remove(olderLog))

	require.Empty(t, s.active.rows)
	require.Nil(t, s.frozen)
	require.Len(t, s.rows(), len(ids))
}

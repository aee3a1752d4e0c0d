package badgerstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
)

func TestScanNeverOffersAStaleRow(t *testing.T) {
	for generations := range 4 {
		var r recent
		r.add([]write{{hash: hash{9}}})
		offer := r.offers()
		r.add([]write{{hash: hash{1}, value: []byte("leased")}, {hash: hash{2}}})
		for i := range generations {
			r.add([]write{{hash: hash{3, byte(i)}, value: make([]byte, generationBytes)}, {hash: hash{4}}})
		}
		for _, h := range []hash{{1}, {2}} {
			offer(h, stored{value: []byte("queued")})
			got, _ := r.get(h)
			require.NotEqual(t, "queued", string(got.value), "after %d generations", generations)
		}
	}
}

func TestScanReadsTheRowsOfAQueueAhead(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	due := time.Now()
	for _, text := range []string{"first", "second"} { // in the same place
		require.NoError(t, put(t, s, "q", event.Row{Record: []byte(text), Payload: []byte(text), Lane: event.QueuedLane, Due: due}))
	}
	require.NoError(t, s.Close())

	s = open(t, dir)
	defer s.Close()
	key := event.Key{Namespace: "ns", ID: "q"}
	_, err := s.Scan(t.Context(), "ns", event.QueuedLane, event.Place{}, 1)
	require.NoError(t, err)
	_, held := s.recent.get(hashOf(key))
	require.True(t, held)
	require.Equal(t, "second", record(t, s, "q"))
	payloads, err := s.Payloads(t.Context(), []event.Key{key})
	require.NoError(t, err)
	require.Equal(t, "second", string(payloads[0]))
}

package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

func (s suite) rows() {
	require.NoError(s, s.store.Check(s.Context()))
	require.Nil(s, s.get(key("a")))
	for _, record := range [][]byte{[]byte("one"), {0, 0xff, '\n', 0}, bytes.Repeat([]byte("x"), 2*limit.Result)} {
		s.put(key("a"), event.Row{Record: record})
		require.Equal(s, record, s.get(key("a")))
	}
	s.put(key("a"), event.Row{})
	require.Nil(s, s.get(key("a")))
}

func (s suite) getMany() {
	keys, want := make([]event.Key, 2000), make([][]byte, 2000)
	for i := range keys {
		keys[i] = key(strconv.Itoa(i))
		if i%3 != 0 {
			want[i] = []byte(keys[i].ID)
		}
	}
	require.NoError(s, s.update(s.Context(), keys, func(i int, _ []byte, _ time.Time) (*event.Row, error) {
		return &event.Row{Record: want[i]}, nil
	}))
	found, err := s.store.Get(s.Context(), append(keys, keys[1])).Wait(s.Context())
	require.NoError(s, err)
	require.Equal(s, append(want, want[1]), found.Records)

	found, err = s.store.Get(s.Context(), nil).Wait(s.Context())
	require.NoError(s, err)
	require.Empty(s, found.Records)
	require.NoError(s, s.update(s.Context(), nil, increment))
}

func (s suite) keys() {
	var keys []event.Key
	for _, glue := range []string{"", ":", "/", "\x00", "}", "{}", "*", "\xff", "\r\n"} {
		keys = append(keys, event.Key{Namespace: "a" + glue + "b", ID: "c"}, event.Key{Namespace: "a", ID: "b" + glue + "c"})
	}
	keys = append(keys, event.Key{Namespace: strings.Repeat("n", limit.Namespace), ID: strings.Repeat("i", limit.EventID)})
	for i, k := range keys {
		row := inLane(event.QueuedLane, i)
		row.Record = []byte(strconv.Itoa(i))
		s.put(k, row)
	}
	for i, k := range keys {
		require.Equal(s, strconv.Itoa(i), string(s.get(k)), "%q", k)
		page, err := s.store.Scan(s.Context(), event.Range{Namespace: k.Namespace, Lane: event.QueuedLane, Limit: len(keys)})
		require.NoError(s, err)
		require.Contains(s, ids(page.Places), k.ID)
		if k.Namespace != "a" {
			require.Len(s, page.Places, 1, "%q", k)
		}
	}
}

func (s suite) ruleError() {
	refused := errors.New("refused")
	refuseAbsent := func(_ int, record []byte, _ time.Time) (*event.Row, error) {
		if record == nil {
			return &event.Row{Record: []byte("no")}, refused
		}
		return nil, nil
	}
	require.ErrorIs(s, s.update(s.Context(), []event.Key{key("a")}, refuseAbsent), refused)
	require.Nil(s, s.get(key("a")))
	s.put(key("a"), event.Row{Record: []byte("r")})
	require.NoError(s, s.update(s.Context(), []event.Key{key("a")}, refuseAbsent))
}

func (s suite) cancelled() {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	require.ErrorIs(s, s.update(ctx, []event.Key{key("a")}, increment), context.Canceled)
	s.put(key("a"), event.Row{Record: []byte("r")})
}

func (s suite) clock() {
	var seen time.Time
	require.NoError(s, s.update(s.Context(), []event.Key{key("a")}, func(_ int, _ []byte, now time.Time) (*event.Row, error) {
		seen = now
		return nil, nil
	}))
	page, err := s.store.Scan(s.Context(), event.Range{Namespace: "ns", Lane: event.QueuedLane, Limit: 1})
	require.NoError(s, err)
	found, err := s.store.Get(s.Context(), []event.Key{key("a")}).Wait(s.Context())
	require.NoError(s, err)
	for _, now := range []time.Time{seen, page.Now, found.Now} {
		require.WithinDuration(s, time.Now(), now, hangLimit)
	}
}

func (s suite) expiry() {
	expires := time.Now().Add(900 * time.Millisecond)
	s.put(key("kept"), event.Row{Record: []byte("r"), Expires: expires})
	s.put(key("kept"), event.Row{Record: []byte("for ever")})
	queued := inLane(event.QueuedLane, 0)
	queued.Expires = expires
	s.put(key("in a lane"), queued)
	s.put(key("a"), event.Row{Record: []byte("r"), Expires: expires})
	for s.get(key("a")) != nil {
		require.WithinDuration(s, expires, time.Now(), hangLimit, "the row never expired")
		time.Sleep(20 * time.Millisecond)
	}
	require.False(s, time.Now().Before(expires), "the row expired early")
	require.Equal(s, "for ever", string(s.get(key("kept"))))
	require.NotNil(s, s.get(key("in a lane")), "a row in a lane never expires")
}

// increment adds a byte to the record, so a lost update shows in its length.
// It may add two if a store reruns it after a lost reply, but none is lost here.
func increment(_ int, record []byte, _ time.Time) (*event.Row, error) {
	return &event.Row{Record: append(slices.Clone(record), 'x')}, nil
}

func (s suite) atomic() {
	s.race(32, func(int) []event.Key { return []event.Key{key("a")} })
	require.Len(s, s.get(key("a")), 32*rounds)
}

func (s suite) overlapping() {
	s.race(8, func(caller int) []event.Key {
		keys := []event.Key{key("a"), key("b"), key("c")}
		if caller%2 == 0 {
			slices.Reverse(keys)
		}
		return keys
	})
	for _, id := range []string{"a", "b", "c"} {
		require.Len(s, s.get(key(id)), 8*rounds)
	}
}

const rounds = 5

func (s suite) race(callers int, keys func(caller int) []event.Key) {
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			for range rounds {
				assert.NoError(s, s.update(s.Context(), keys(caller), increment))
			}
		})
	}
	wg.Wait()
}

func (s suite) manyKeys() {
	keys := make([]event.Key, limit.DeliveryEvents)
	for i := range keys {
		keys[i] = key(strconv.Itoa(i))
	}
	require.NoError(s, s.update(s.Context(), keys, func(i int, _ []byte, _ time.Time) (*event.Row, error) {
		row := inLane(event.QueuedLane, i)
		row.Record, row.Payload = []byte(keys[i].ID), bytes.Repeat([]byte(keys[i].ID), 100)
		return &row, nil
	}))
	records := make([]string, len(keys))
	require.NoError(s, s.update(s.Context(), keys, func(i int, record []byte, _ time.Time) (*event.Row, error) {
		records[i] = string(record)
		return nil, nil
	}))
	require.Equal(s, ids(s.scan(event.Range{Lane: event.QueuedLane})), records)
	payloads, err := s.store.Payloads(s.Context(), keys)
	require.NoError(s, err)
	for i, k := range keys {
		require.Equal(s, strings.Repeat(k.ID, 100), string(payloads[i]))
	}
}

func (s suite) walk() {
	expires := time.Now().Add(time.Hour)
	queued := inLane(event.QueuedLane, 7)
	queued.Payload = []byte("payload")
	waiting := inGroup(event.WaitingLane, "\x00group\xff", 8)
	waiting.Payload = []byte("another")
	want := map[event.Key]event.Row{
		key("waiting"):                       waiting,
		key("no payload"):                    inGroup(event.HistoryLane, "g", 9),
		key("claim"):                         {Record: []byte("c"), Expires: expires},
		key("queued"):                        queued,
		{Namespace: "\x00other", ID: "a:{b"}: {Record: []byte{0, 1}},
	}
	for k, row := range want {
		s.put(k, row)
	}
	s.put(key("deleted"), queued)
	s.put(key("deleted"), event.Row{})

	got := map[event.Key]event.Row{}
	require.NoError(s, s.store.Walk(s.Context(), func(k event.Key, row event.Row) error {
		if !row.Expires.IsZero() {
			require.WithinRange(s, row.Expires, expires, expires.Add(2*time.Second))
			row.Expires = expires
		}
		got[k] = row
		return nil
	}))
	require.Equal(s, want, got)

	stop := errors.New("stop")
	require.ErrorIs(s, s.store.Walk(s.Context(), func(event.Key, event.Row) error { return stop }), stop)
}

func (s suite) listKeys() {
	var keys []event.Key
	want := map[event.Key]bool{}
	for i := range 600 {
		many, own := event.Key{Namespace: "wanted", ID: fmt.Sprint(i)}, event.Key{Namespace: fmt.Sprint("\x00wanted/", i), ID: "a:{b"}
		keys = append(keys, many, own, event.Key{Namespace: fmt.Sprint("other/", i), ID: "id"})
		want[many], want[own] = true, true
	}
	require.NoError(s, s.update(s.Context(), keys, write(event.Row{Record: []byte("r")})))
	s.put(keys[0], inLane(event.QueuedLane, 1))
	s.put(keys[1], event.Row{})
	delete(want, keys[1])

	wanted, got := func(namespace string) bool { return strings.Contains(namespace, "wanted") }, map[event.Key]bool{}
	require.NoError(s, s.store.Keys(s.Context(), wanted, func(k event.Key) error {
		got[k] = true
		return nil
	}))
	require.Equal(s, want, got)

	stop := errors.New("stop")
	require.ErrorIs(s, s.store.Keys(s.Context(), wanted, func(event.Key) error { return stop }), stop)
}

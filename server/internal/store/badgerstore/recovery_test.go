package badgerstore

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

func TestJournalCorruptedAtEveryOffset(t *testing.T) {
	t.Parallel()
	s := openNew(t)
	s.put(queued([]byte("applied")), "a", "b")
	s.apply()
	checkpoint := int(s.active.end.Offset)
	s.put(claim, "a")
	s.put(queued([]byte("replayed")), "c")
	lastRecord, withoutLast := int(s.active.end.Offset), s.rows()
	s.put(claim, "b")
	end, all := int(s.active.end.Offset), s.rows()

	dir := dataDir(s.crash())
	segment := journal.Path(dir.journal(), 1)
	require.NoError(t, os.Truncate(filesOf(dir.index(), ".mem")[0], 4096)) // This keeps the test quick.
	payloadAt := bytes.Index(readFile(t, segment), []byte("applied"))
	for at := range end + 8 {
		flip(t, segment, at)
		found, err := examine(t.Context(), dir)
		switch {
		case at < int(journal.Start.Offset), at >= checkpoint && at < lastRecord:
			require.ErrorIs(t, err, errDamagedFile, "byte %d", at)
		case at >= lastRecord && at < end:
			require.NoError(t, err, "byte %d", at)
			require.Len(t, found.changes, 2, "byte %d", at)
		default:
			require.NoError(t, err, "byte %d", at)
			require.Len(t, found.changes, 3, "byte %d", at)
		}
		if want, opensHere := map[int]map[event.Key]event.Row{payloadAt: all, lastRecord + 30: withoutLast, end + 1: all}[at]; opensHere {
			require.Equal(t, want, openAt(t, copyDir(t, string(dir))).rows(), "byte %d", at)
		}
		flip(t, segment, at)
	}
	for size := end; size >= 0; size-- {
		require.NoError(t, os.Truncate(segment, int64(size)))
		_, err := examine(t.Context(), dir)
		require.ErrorIs(t, err, errDamagedFile, "cut to %d bytes", size)
	}
}

// applyWithoutCheckpoint leaves the index as a crash in the middle of applying an overlay would.
func (s *testStore) applyWithoutCheckpoint() {
	w := indexWriter{index: s.index, space: &s.space}
	s.writeOverlay(&w, s.active)
	w.commit()
	require.NoError(s.t, w.err)
}

func TestCrashBeforeTheCheckpointCountsNothingTwice(t *testing.T) {
	s := openNew(t)
	s.put(queued([]byte("one")), "a")
	s.apply()
	s.put(queued([]byte("two")), "b", "c")
	s.applyWithoutCheckpoint()
	s.put(claim, "b") // Its lane entry is in the index, although the overlay takes it for new.

	for range 2 {
		s = openAt(t, s.crash())
		require.Len(t, s.rows(), 3)
		s.applyWithoutCheckpoint()
	}
	s.put(claim, "c")
	s = s.reopen()
	require.Equal(t, []string{"a"}, s.queue())
	require.Len(t, s.rows(), 3)
}

// This mixes writes with every kind of background work and with crashes, and compares the store with a map.
func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 15))
		s, want := openNew(t), map[event.Key]event.Row{}
		for step := range 400 {
			switch n := random.IntN(100); {
			case n < 80:
				row, first := randomRow(random, step), random.IntN(60)
				ids := numbered(first + 1 + random.IntN(1+29*random.IntN(2)))[first:]
				s.put(row, ids...)
				for _, id := range ids {
					want[key(id)] = rowAfter(want[key(id)], row)
				}
				maps.DeleteFunc(want, func(_ event.Key, row event.Row) bool { return row.Record == nil })
			case n < 86:
				s.apply()
			case n < 88 && s.frozen == nil:
				s.freeze()
			case n < 93:
				s.endSegment()
			case n < 98:
				s.pass(eraseBy)
				require.NoError(t, s.reclaimer.reclaim(t.Context()))
			default:
				if n == 99 && s.frozen == nil {
					s.applyWithoutCheckpoint()
				}
				dir := s.crash()
				s.shut()
				s = openAt(t, dir)
			}
			r := event.Range{Namespace: "ns", Lane: event.Lane(1 + random.IntN(2)), Group: "g"[:random.IntN(2)], Reverse: random.IntN(2) == 0, Limit: 1 + random.IntN(40)}
			require.Equal(t, scanOf(want, r), s.scan(r), "seed %d, step %d", seed, step)
			if step%10 == 0 {
				require.Equal(t, want, s.rows(), "seed %d, step %d", seed, step)
			}
		}
	}
}

func randomRow(random *rand.Rand, step int) event.Row {
	row := event.Row{Record: []byte(strconv.Itoa(step)), Lane: event.Lane(random.IntN(3))}
	if random.IntN(8) == 0 {
		row.Record = bytes.Repeat(row.Record, largeRecord)
	}
	if row.Lane == event.NoLane {
		return []event.Row{row, {}}[random.IntN(2)]
	}
	row.Group, row.Due = "g"[:random.IntN(2)], epoch.Add(time.Duration(random.IntN(3))*time.Second)
	if random.IntN(2) == 0 {
		row.Payload = fmt.Append(nil, "payload ", step)
	}
	return row
}

func rowAfter(old, written event.Row) event.Row {
	if written.Lane != event.NoLane && written.Payload == nil {
		written.Payload = old.Payload
	}
	return written
}

func scanOf(rows map[event.Key]event.Row, r event.Range) (ids []string) {
	for key, row := range rows {
		if row.Lane == r.Lane && row.Group == r.Group {
			ids = append(ids, key.ID)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return 2*rows[key(a)].Due.Compare(rows[key(b)].Due) + strings.Compare(a, b) })
	if r.Reverse {
		slices.Reverse(ids)
	}
	return ids[:min(len(ids), r.Limit)]
}

func TestDamagedRecordOrPayloadAffectsOnlyItsEvent(t *testing.T) {
	s := openNew(t)
	manyErrors := queued([]byte("its payload"))
	manyErrors.Record = bytes.Repeat([]byte("a long error "), 2000)
	s.put(manyErrors, "bad record")
	s.put(queued([]byte("spoiled")), "bad payload")
	s.put(queued([]byte("one")), "bad row")
	s.put(queued([]byte("two")), "whole")
	s.apply()
	spoil(t, s.dir, []byte("a long error"))
	spoil(t, s.dir, []byte("spoiled"))
	w := indexWriter{index: s.index, space: &s.space}
	w.put(rowKey(hashOf(key("bad row"))), []byte("\xffnonsense"), 0)
	var err error
	s.checkpoint, err = w.finish(s.active.end)
	require.NoError(t, err)
	s.shut()
	_, err = inspectRows(t, s.dir)
	require.ErrorContains(t, err, "3 events have a damaged record or payload")

	s = s.reopen()
	for _, copiedForward := range []bool{false, true} {
		if copiedForward {
			s.put(queued([]byte("erased")), "other")
			s.put(event.Row{}, "other")
			s.pass(eraseBy)
			s.idleMinute()
			require.NoFileExists(t, journal.Path(s.dir.journal(), 1))
		}
		require.Equal(t, []string{"bad payload", "bad record", "bad row", "whole"}, s.queue())
		for id, want := range map[string]struct{ record, payload []byte }{
			"bad record":  {event.DamagedRecord, manyErrors.Payload},
			"bad row":     {event.DamagedRecord, []byte("one")},
			"bad payload": {[]byte("queued"), nil},
			"whole":       {[]byte("queued"), []byte("two")},
		} {
			require.Equal(t, want.record, s.record(id), id)
			require.Equal(t, want.payload, s.payload(id), id)
		}
		walked := 0
		require.NoError(t, s.Walk(t.Context(), func(event.Key, event.Row) error { walked++; return nil }))
		require.Equal(t, 4, walked)
	}

	s.put(event.Row{Record: []byte("dead"), Lane: event.DeadLane, Due: epoch}, "bad record", "bad row")
	s.put(event.Row{}, "bad payload")
	require.Len(t, s.rows(), 3)
	require.Equal(t, []string{"whole"}, s.queue())
}

func FuzzDecodeChange(f *testing.F) {
	var entry pack.Writer
	seed := newRow(key("a"), new(queued(nil)), &row{})
	encodeChange(&entry, hashOf(seed.key), seed.slot, &seed, 1, 1)
	f.Add([]byte(entry))
	f.Fuzz(func(t *testing.T, entry []byte) {
		c, ok := decodeChange(1, entry)
		if !ok || c.to.lane == event.NoLane {
			return
		}
		require.Less(t, max(c.from.lane, c.to.lane), event.Lanes)
		key, at := parseLaneKey(laneKey(c.key, c.to.position))
		require.Equal(t, c.key, key)
		require.Equal(t, c.to.position, at)
	})
}

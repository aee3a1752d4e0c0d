package badgerstore

import (
	"bytes"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// An overlay is due to be applied to the index when it reaches any of these sizes.
const (
	overlayRows         = 32 << 10
	overlayMemory       = 16 << 20
	overlayJournalBytes = 48 << 20 // This bounds both the replay and the segments that cannot be deleted yet.
)

// Writers wait when the active overlay has reached maxFullness times that size. While the index
// is paused for lack of disk space, it may grow further, so that workers can free some.
const (
	maxFullness    = 2
	pausedFullness = 8
)

// overlay holds the latest version of whatever a run of durable writes has changed, until the index has it.
type overlay struct {
	// rows has nil for a deleted row.
	rows     map[hash][]byte
	lanes    btree.Map[string, laneEntry]
	counts   map[string]event.Counts
	segments map[uint32]segmentUsage
	// end is the journal's position after the last of these writes.
	end                  journal.Position
	memory, journalBytes int
}

type laneEntry struct {
	// value is the row's encoded blobs, or nil if the entry is deleted.
	value []byte
	// isNew means that no older overlay and not the index has this entry,
	// so it needs no tombstone. An event that is handled quickly thus leaves none.
	isNew bool
}

func newOverlay(end journal.Position, rows map[hash][]byte) *overlay {
	return &overlay{rows: rows, counts: map[string]event.Counts{}, segments: map[uint32]segmentUsage{}, end: end}
}

// fullness is 1 once the overlay is due to be applied, 2 at twice that size, and so on.
func (o *overlay) fullness() int {
	return max(len(o.rows)/overlayRows, o.memory/overlayMemory, o.journalBytes/overlayJournalBytes)
}

// sortedRows yields the rows in the order of their hashes. It sorts those that share a first byte only
// when their turn comes, because one long sort would keep a processor from calls for several milliseconds.
func (o *overlay) sortedRows(yield func(hash, []byte) bool) {
	var byFirstByte [256][]hash
	for h := range o.rows {
		byFirstByte[h[0]] = append(byFirstByte[h[0]], h)
	}
	for _, hashes := range byFirstByte {
		slices.SortFunc(hashes, func(a, b hash) int { return bytes.Compare(a[:], b[:]) })
		for _, h := range hashes {
			if !yield(h, o.rows[h]) {
				return
			}
		}
	}
}

// addToLanes moves a row's lane entry, and returns the entry's key if the row has taken a new position.
func (o *overlay) addToLanes(c *change) (added string) {
	if c.from == c.to {
		return ""
	}
	moved := c.from.position != c.to.position
	if moved && c.from.lane != event.NoLane {
		key := laneKey(c.key, c.from.position)
		if old, _ := o.lanes.Set(key, laneEntry{}); old.isNew {
			o.lanes.Delete(key)
		}
	}
	if c.to.lane == event.NoLane {
		return ""
	}
	key, value := laneKey(c.key, c.to.position), make(pack.Writer, 0, 24)
	c.to.blobs.encodeTo(&value)
	if old, replaced := o.lanes.Set(key, laneEntry{value, moved}); replaced {
		o.lanes.Set(key, laneEntry{value, old.isNew})
	}
	if !moved {
		return ""
	}
	return key
}

// forgetWhatIsNew makes sure that the lane entry which c has added gets a tombstone when it is deleted.
func (o *overlay) forgetWhatIsNew(c *change) {
	if c.to.lane != event.NoLane {
		key := laneKey(c.key, c.to.position)
		if entry, found := o.lanes.Get(key); found {
			o.lanes.Set(key, laneEntry{value: entry.value})
		}
	}
}

// addDurable adds a change to the active overlay's rows, and to the totals. The caller holds mu.
func (s *Store) addDurable(c *change, now time.Time) {
	s.active.rows[c.hash] = c.value
	s.active.memory += len(c.value) + len(c.key.Namespace) + len(c.key.ID)
	s.trackBlobs(c, now)
	if c.from.lane == c.to.lane && c.from.blobs.payload.Size == c.to.blobs.payload.Size {
		return
	}
	counts, _ := s.counts.Get(c.key.Namespace)
	counts.Rows[c.from.lane]--
	counts.Rows[c.to.lane]++
	counts.Rows[event.NoLane] = 0
	counts.Bytes += int64(c.to.blobs.payload.Size) - int64(c.from.blobs.payload.Size)
	s.active.counts[c.key.Namespace] = counts
	if counts.Events() == 0 {
		s.counts.Delete(c.key.Namespace)
	} else {
		s.counts.Set(c.key.Namespace, counts)
	}
}

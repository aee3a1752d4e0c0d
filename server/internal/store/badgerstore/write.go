package badgerstore

import (
	"errors"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookseal/hookseal/server/internal/event"
)

// write is the change to one row, waiting for its commit.
type write struct {
	key      event.Key
	hash     hash
	fresh    bool   // there was no row
	value    []byte // nil deletes the row
	payload  []byte
	expires  uint64
	from, to slot
}

func newWrite(key event.Key, h hash, old row, next *event.Row, now time.Time) write {
	w := write{key: key, hash: h, fresh: old.record == nil, from: old.slot}
	if next.Record == nil {
		return w
	}
	if next.Lane != event.NoLane {
		w.to = slot{lane: next.Lane, due: next.Due.UnixMicro(), size: old.slot.size, arrival: old.slot.arrival}
		if old.slot.lane == event.NoLane {
			w.to.arrival = now.UnixMicro()
		}
		if next.Payload != nil {
			w.payload, w.to.size = next.Payload, int64(len(next.Payload))
		}
	}
	if !next.Expires.IsZero() {
		w.expires = uint64(next.Expires.Unix()) + 1 // Badger counts whole seconds
	}
	w.value = row{key: key, record: next.Record, slot: w.to}.encode()
	return w
}

// size is at least what the write takes up in a transaction.
func (w *write) size() int {
	return len(w.value) + len(w.copyForQueue()) + len(w.payload) + 3*(len(w.key.Namespace)+len(w.key.ID)) + 256
}

// copyForQueue lets a scan read the rows that are about to be pulled, in order,
// where looking each up by its hash would be slower the longer the queue.
func (w *write) copyForQueue() []byte {
	if w.to.lane != event.QueuedLane || w.expires != 0 || len(w.value) > 1<<10 {
		return nil
	}
	return w.value
}

func (w *write) addTo(txn *badger.Txn) error {
	var err error
	if w.value == nil {
		err = txn.Delete(rowKey(w.hash))
	} else {
		err = txn.SetEntry(&badger.Entry{Key: rowKey(w.hash), Value: w.value, ExpiresAt: w.expires})
	}
	if w.from.lane != event.NoLane {
		err = errors.Join(err, txn.Delete(placeKey(w.key, w.from)))
	}
	if w.to.lane != event.NoLane {
		err = errors.Join(err, txn.Set(placeKey(w.key, w.to), w.copyForQueue()))
	}
	switch {
	case w.payload != nil:
		err = errors.Join(err, txn.Set(payloadKey(w.hash, w.to), w.payload))
	case w.from.lane != event.NoLane && w.to.lane == event.NoLane:
		err = errors.Join(err, txn.Delete(payloadKey(w.hash, w.from)))
	}
	return err
}

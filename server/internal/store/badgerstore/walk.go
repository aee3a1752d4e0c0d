package badgerstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dustin/go-humanize/english"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// versions numbers the commits, and keeps old ones readable while a walk needs them.
type versions struct {
	mu        sync.Mutex
	committed uint64
	needed    uint64 // compaction may drop what this version cannot see
	walks     int
}

func (v *versions) next() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.committed + 1
}

// advance records a commit, and returns the oldest version still needed.
func (v *versions) advance() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.committed++
	if v.walks == 0 {
		v.needed = v.committed
	}
	return v.needed
}

func (v *versions) pin() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.walks++
	return v.committed
}

func (v *versions) unpin() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.walks--
}

// Walk implements event.Store. It sees the store as it was at one commit.
func (s *Store) Walk(ctx context.Context, visit func(event.Key, event.Row) error) error {
	txn := s.db.NewTransactionAt(s.versions.pin(), false)
	defer s.versions.unpin()
	defer txn.Discard()
	var lost []event.Key
	err := each(txn, rowKind, func(item *badger.Item) error {
		if err := s.usable(ctx); err != nil {
			return err
		}
		switch key, row, err := wholeRow(txn, item); {
		case errors.Is(err, errPayload):
			lost = append(lost, key)
			return nil
		case err != nil:
			return unreadable(err)
		default:
			return visit(key, row)
		}
	})
	if err != nil || lost == nil {
		return err
	}
	var names []string
	for _, key := range lost[:min(len(lost), 20)] {
		names = append(names, fmt.Sprintf("%q in %q", key.ID, key.Namespace))
	}
	return fault.New(fault.StoreUnavailable, "%s lost to a damaged value log, starting with %s. Check the disk, "+
		"`hookseal events discard` each, and have its sender deliver it again",
		english.Plural(len(lost), "payload is", "payloads are"), strings.Join(names, ", "))
}

var errPayload = errors.New("a payload is damaged")

func wholeRow(txn *badger.Txn, item *badger.Item) (event.Key, event.Row, error) {
	value, err := item.ValueCopy(nil)
	if err != nil {
		return event.Key{}, event.Row{}, err
	}
	r, err := decodeRow(value)
	whole := event.Row{Record: r.record, Lane: r.slot.lane}
	if at := item.ExpiresAt(); at != 0 {
		whole.Expires = time.Unix(int64(at), 0)
	}
	if r.slot.lane != event.NoLane {
		whole.Due = time.UnixMicro(r.slot.due)
		whole.Payload, err = get(txn, payloadKey(hashOf(r.key), r.slot))
		if err == nil && int64(len(whole.Payload)) != r.slot.size {
			err = errPayload // Badger logs a failed read of its value log, and returns nothing
		}
	}
	return r.key, whole, err
}

// each visits the live keys of one kind.
func each(txn *badger.Txn, kind byte, visit func(*badger.Item) error) error {
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{kind}})
	defer it.Close()
	for it.Rewind(); it.Valid(); it.Next() {
		if err := visit(it.Item()); err != nil {
			return err
		}
	}
	return nil
}

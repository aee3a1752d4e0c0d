package badgerstore

import (
	"bytes"
	"context"
	"maps"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// walkFunc visits a row, and is told whether its record or payload is lost.
// The key is empty if the row is so damaged that only its hash is known.
type walkFunc func(h hash, key event.Key, row event.Row, damaged bool) error

// Walk implements event.Store. It sees the store as it was at one commit.
func (s *Store) Walk(ctx context.Context, visit func(event.Key, event.Row) error) error {
	return s.walk(ctx, func(_ hash, key event.Key, row event.Row, _ bool) error {
		if key == (event.Key{}) {
			return nil
		}
		return visit(key, row)
	})
}

// Keys implements event.Store. Rows are stored by their hashes, so it looks at each one in the index.
func (s *Store) Keys(ctx context.Context, wanted func(namespace string) bool, visit func(event.Key) error) error {
	return s.eachRow(ctx, func(_ hash, r row) error {
		if r.key == (event.Key{}) || !wanted(r.key.Namespace) {
			return nil
		}
		return visit(r.key)
	})
}

func (s *Store) walk(ctx context.Context, visit walkFunc) error {
	reader := journal.Reader{Dir: s.dir.journal()}
	defer reader.Close()
	return s.eachRow(ctx, func(h hash, r row) (err error) {
		row := r.export()
		if row.Record, err = s.readRecord(&reader, &r); err != nil {
			return err
		}
		if row.Payload, err = s.readBlob(&reader, r.key, r.slot.blobs.payload); err != nil {
			return err
		}
		return visit(h, r.key, row, bytes.Equal(row.Record, event.DamagedRecord) || len(row.Payload) != int(r.slot.blobs.payload.Size))
	})
}

// eachRow visits the rows as they were at one commit, without reading the journal.
func (s *Store) eachRow(ctx context.Context, visit func(hash, row) error) error {
	recent, version := s.beginWalk()
	defer s.endWalk()
	txn := s.index.db.NewTransactionAt(version, false)
	defer txn.Discard()
	visitValue := func(h hash, value []byte) error {
		if err := s.usable(ctx); err != nil {
			return err
		}
		r, err := s.decode(h, value)
		if err != nil || !r.exists() || r.expired(s.Now()) {
			return err
		}
		return visit(h, r)
	}
	for h, value := range recent {
		if err := visitValue(h, value); err != nil {
			return err
		}
	}
	err := eachValue(txn, rowKind, func(name, value []byte) error {
		if _, visited := recent[hash(name)]; visited {
			return nil
		}
		return visitValue(hash(name), value)
	})
	if err != nil {
		return err
	}
	return s.usable(ctx) // A damaged table looks like the end of the rows.
}

// beginWalk returns the rows in the overlays, and the version of the index that they lie over.
func (s *Store) beginWalk() (recent map[hash][]byte, version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.walks++
	recent = map[hash][]byte{}
	if s.frozen != nil {
		recent = maps.Clone(s.frozen.rows)
	}
	maps.Copy(recent, s.active.rows)
	return recent, s.checkpoint.version
}

func (s *Store) endWalk() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.walks--
}

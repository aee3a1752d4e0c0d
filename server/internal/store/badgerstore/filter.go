package badgerstore

import (
	"context"
	"encoding/binary"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
)

// filter answers "certainly not in the index" for most new rows, which spares a search of
// every table. It cannot forget a row, so whenever it fills it is built again from the
// rows that are left. After a start it rules out nothing until it has been built.
type filter struct {
	blooms atomic.Pointer[blooms]
	full   chan struct{}
}

// blooms has the Bloom filter in use and the one being built. Either may be nil.
type blooms struct{ inUse, building *bloom }

func (f *filter) init() {
	f.blooms.Store(&blooms{})
	f.full = make(chan struct{}, 1)
}

func (f *filter) mayHave(h hash) bool {
	inUse := f.blooms.Load().inUse
	return inUse == nil || inUse.mayHave(h)
}

// add must be called after rows have reached the index, and before their overlay is dropped.
// A build that starts later than add then finds them in the index.
func (f *filter) add(rows iter.Seq[hash]) {
	now := f.blooms.Load()
	for _, b := range []*bloom{now.inUse, now.building} {
		if b == nil {
			continue
		}
		for h := range rows {
			b.add(h)
		}
	}
	if now.building == nil && now.inUse != nil && now.inUse.remaining.Load() < 0 {
		notify(f.full)
	}
}

func (s *Store) keepFilter(ctx context.Context) {
	for s.buildFilter(ctx, 2<<20+2*s.index.estimateRows()) == nil {
		select {
		case <-s.filter.full:
		case <-ctx.Done():
			return
		}
	}
}

// estimateRows counts the keys of the tables that hold rows. That includes old versions and some other keys.
func (x *index) estimateRows() (rows int) {
	for _, table := range x.db.Tables() {
		if table.Right[0] >= rowKind {
			rows += int(table.KeyCount)
		}
	}
	return rows
}

func (s *Store) buildFilter(ctx context.Context, capacity int) error {
	next := newBloom(capacity)
	s.filter.blooms.Store(&blooms{inUse: s.filter.blooms.Load().inUse, building: next})
	err := each(s.index.latest, rowKind, func(item *badger.Item) error {
		next.add(hash(item.Key()[1:]))
		return ctx.Err()
	})
	if err == nil {
		s.filter.blooms.Store(&blooms{inUse: next})
	}
	return err
}

// bloom is a Bloom filter that keeps each key's four bits in one word, so a
// lookup costs one cache miss. When full, it is wrong about one new key in 60.
type bloom struct {
	words []atomic.Uint64
	// remaining is how many more keys it takes to fill the filter.
	remaining atomic.Int64
}

func newBloom(capacity int) *bloom {
	b := &bloom{words: make([]atomic.Uint64, capacity/6+1)}
	b.remaining.Store(int64(capacity))
	return b
}

func (b *bloom) locate(h hash) (word *atomic.Uint64, mask uint64) {
	i, _ := bits.Mul64(binary.BigEndian.Uint64(h[:8]), uint64(len(b.words)))
	return &b.words[i], 1<<(h[8]%64) | 1<<(h[9]%64) | 1<<(h[10]%64) | 1<<(h[11]%64)
}

func (b *bloom) add(h hash) {
	if word, mask := b.locate(h); word.Load()&mask != mask {
		word.Or(mask)
		b.remaining.Add(-1)
	}
}

func (b *bloom) mayHave(h hash) bool {
	word, mask := b.locate(h)
	return word.Load()&mask == mask
}

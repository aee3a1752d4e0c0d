package badgerstore

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// A value of this size or more goes into Badger's value log.
const largeValue = 16 << 10

// valueLog spares a commit the sync of a value log that it does not write to.
// Badger syncs it every time, and the disk is then told to flush twice.
type valueLog struct {
	// mu is held by whoever writes: the collector, or a commit that has turned syncs off.
	mu sync.Mutex
	// syncs is the value log's own copy of the SyncWrites option, which Badger does not export.
	syncs *bool
}

func (v *valueLog) init(db *badger.DB) {
	field := reflect.ValueOf(db).Elem().FieldByName("vlog").FieldByName("opt").FieldByName("SyncWrites")
	v.syncs = (*bool)(field.Addr().UnsafePointer())
}

// spare turns the value log's syncs off until restore is called, if nothing can write to it meanwhile.
func (v *valueLog) spare(writes []write) (restore func()) {
	large := func(w write) bool { return max(len(w.value), len(w.payload)) >= largeValue }
	if slices.ContainsFunc(writes, large) || !v.mu.TryLock() {
		return func() {}
	}
	*v.syncs = false
	return func() {
		*v.syncs = true
		v.mu.Unlock()
	}
}

// collectValueLog frees the space of large payloads, which Badger leaves to us.
func (s *Store) collectValueLog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
		}
		s.valueLog.mu.Lock()
		for ctx.Err() == nil && s.space.check(false, time.Now()) == nil {
			if s.db.RunValueLogGC(0.5) != nil {
				break // nothing more is worth rewriting
			}
		}
		s.valueLog.mu.Unlock()
	}
}

package badgerstore

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// Get implements event.Store.
func (s *Store) Get(ctx context.Context, keys []event.Key) commit.Pending[event.Records] {
	if len(keys) > inlineKeys {
		return commit.Later(func(ctx context.Context) (event.Records, error) { return s.get(ctx, keys).Wait(ctx) })
	}
	return s.get(ctx, keys)
}

func (s *Store) get(ctx context.Context, keys []event.Key) commit.Pending[event.Records] {
	op, found := operation{Store: s}, event.Records{Records: make([][]byte, len(keys)), Now: s.Now()}
	err := s.usable(ctx)
	for i := 0; i < len(keys) && err == nil; i++ {
		var r row
		h := hashOf(keys[i])
		lock := s.lockRow(h)
		r, err = op.readLatest(h, found.Now)
		lock.Unlock()
		found.Records[i] = r.record
	}
	return commit.After(op.result(err), func() (event.Records, error) { return found, nil })
}

// readLatest returns a row with its whole record, even if it is not durable yet.
// The caller holds the row's lock.
func (op *operation) readLatest(h hash, now time.Time) (r row, err error) {
	pending, isPending, err := op.findPending(h)
	if err == nil && isPending {
		r, err = op.decode(h, pending.value)
	} else if err == nil {
		r, err = op.readDurable(h)
	}
	switch {
	case err != nil || r.expired(now):
		return row{}, err
	case pending.recordInJournal != nil:
		r.record = pending.recordInJournal
	case r.slot.blobs.record != journal.Blob{}:
		reader := journal.Reader{Dir: op.dir.journal()}
		defer reader.Close()
		r.record, err = op.readRecord(&reader, &r)
	}
	return r, err
}

// findPending looks for a row among the writes that are not durable yet.
func (op *operation) findPending(h hash) (r pendingRow, found bool, err error) {
	op.mu.Lock()
	defer op.mu.Unlock()
	for _, b := range [...]*batch{op.filling, op.writing} {
		if b == nil {
			continue
		}
		if r, found = b.rows[h]; found {
			return r, true, op.dependOn(b)
		}
	}
	return r, false, nil
}

// readDurable returns a row as the overlays or the index have it.
func (s *Store) readDurable(h hash) (row, error) {
	s.mu.Lock()
	value, found := s.active.rows[h]
	if !found && s.frozen != nil {
		value, found = s.frozen.rows[h]
	}
	s.mu.Unlock()
	if !found && s.filter.mayHave(h) {
		var err error
		if value, err = get(s.index.latest, rowKey(h)); err != nil {
			return row{}, unreadable(err)
		}
		// Badger takes a damaged block for an absent key, but by now the store has failed (see scrub.go).
		if err := s.failed(); err != nil {
			return row{}, err
		}
	}
	return s.decode(h, value)
}

// decode returns the row that value holds. If that cannot be decoded, it returns a row with a damaged
// record, and searches every lane for the row's key and slot so that a write can repair them.
func (s *Store) decode(h hash, value []byte) (row, error) {
	if value == nil {
		return row{}, nil
	}
	if r, ok := decodeRow(value); ok {
		return r, nil
	}
	return s.rebuildRow(h)
}

func (s *Store) rebuildRow(h hash) (row, error) {
	r := row{record: event.DamagedRecord}
	err := s.scanAllLanes(context.Background(), func(key event.Key, in slot) bool {
		if hashOf(key) == h {
			r.key, r.slot = key, in
		}
		return r.slot.lane == event.NoLane
	})
	s.logDamage(r.key, errBadValue)
	return r, err
}

// readRecord returns a row's record, from the journal if it is there.
func (s *Store) readRecord(reader *journal.Reader, r *row) ([]byte, error) {
	if len(r.record) > 0 || r.slot.blobs.record == (journal.Blob{}) {
		return r.record, nil
	}
	record, err := s.readBlob(reader, r.key, r.slot.blobs.record)
	if record == nil {
		record = event.DamagedRecord
	}
	return record, err
}

// readBlob returns nil if there is no blob, if it is damaged, or if the disk fails to read it.
func (s *Store) readBlob(reader *journal.Reader, key event.Key, blob journal.Blob) ([]byte, error) {
	if blob.Segment == 0 {
		return nil, nil
	}
	data, err := reader.Read(blob)
	if isDamagedBlob(err) || errors.Is(err, syscall.EIO) {
		s.logDamage(key, err)
	} else if err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func isDamagedBlob(err error) bool {
	_, is := errors.AsType[*journal.DamageError](err)
	return is
}

func (s *Store) logDamage(key event.Key, cause error) {
	s.Log.Error("an event's record or payload is damaged: check the disk", "namespace", key.Namespace, "event_id", key.ID, "error", cause)
}

// Payloads implements event.Store.
func (s *Store) Payloads(ctx context.Context, keys []event.Key) (payloads [][]byte, err error) {
	reader := journal.Reader{Dir: s.dir.journal()}
	defer reader.Close()
	payloads, err = make([][]byte, len(keys)), s.usable(ctx)
	for i := 0; i < len(keys) && err == nil; i++ {
		payloads[i], err = s.readPayload(&reader, keys[i])
	}
	if err != nil {
		return nil, err
	}
	return payloads, nil
}

// readPayload takes no lock, so a payload's segment may be deleted just after the row is read.
// A payload is therefore damaged only if the row still points to it after a failed read.
func (s *Store) readPayload(reader *journal.Reader, key event.Key) ([]byte, error) {
	var tried journal.Blob
	for h := hashOf(key); ; {
		r, err := s.readDurable(h)
		blob := r.slot.blobs.payload
		if err != nil || blob.Segment == 0 {
			return nil, err
		}
		if blob == tried {
			return s.readBlob(reader, key, blob)
		}
		if payload, err := reader.Read(blob); err == nil {
			return payload, nil
		}
		tried = blob
	}
}

// Count implements event.Store. It counts only durable rows.
func (s *Store) Count(ctx context.Context, namespace string) commit.Pending[event.Counts] {
	return commit.Ready(s.count(namespace), s.usable(ctx))
}

func (s *Store) count(namespace string) event.Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts, _ := s.counts.Get(namespace)
	return counts
}

// Counts implements event.Store.
func (s *Store) Counts(ctx context.Context, prefix string) (map[string]event.Counts, error) {
	s.mu.Lock()
	all := s.counts.Copy() // The tree is copied on write, so no commit waits for the loop below.
	s.mu.Unlock()
	found := map[string]event.Counts{}
	all.Ascend(prefix, func(namespace string, counts event.Counts) bool {
		if !strings.HasPrefix(namespace, prefix) {
			return false
		}
		found[namespace] = counts
		return true
	})
	return found, s.usable(ctx)
}

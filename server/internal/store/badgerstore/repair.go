package badgerstore

import (
	"cmp"
	"context"
	"errors"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
)

var errLostRow = errors.New("a lane entry has lost its row")

// Repair implements event.Store.
func (s *Store) Repair(ctx context.Context, r event.Range, places []event.Place) (err error) {
	s.repairMu.Lock()
	defer s.repairMu.Unlock()
	op := operation{Store: s}
	for i := 0; i < len(places) && err == nil; i++ {
		key, at := event.Key{Namespace: r.Namespace, ID: places[i].ID}, position{r.Lane, r.Group, places[i].Due.UnixMicro()}
		err = s.patiently(ctx, func() error { return op.repair(ctx, key, at) })
	}
	// This waits even if ctx has ended, because the next repair must not find the same entries.
	return cmp.Or(op.result(nil).Wait(context.WithoutCancel(ctx)), err)
}

// repair mends one lane entry, unless it has gone or its row is there.
func (op *operation) repair(ctx context.Context, key event.Key, at position) error {
	h := hashOf(key)
	defer op.lockRow(h).Unlock()
	// Scans do not show a write until it is durable, and this one may have removed the entry.
	if _, isPending, err := op.findPending(h); err != nil || isPending {
		return err
	}
	current, err := op.readLatest(h, op.Now())
	if err != nil || current.slot.position == at {
		return err
	}
	entry, err := op.readLaneEntry(ctx, key, at)
	if err != nil || entry.lane == event.NoLane {
		return err
	}
	op.logDamage(key, errLostRow)
	if current.exists() {
		return op.write(hash{}, entry, row{key: key}, nil) // No row has the zero hash, so only the entry is deleted.
	}
	return op.write(h, entry, row{key: key, record: event.DamagedRecord, slot: slot{at, blobs{payload: entry.blobs.payload}}}, nil)
}

// readLaneEntry returns the zero slot if there is no such entry.
func (s *Store) readLaneEntry(ctx context.Context, key event.Key, at position) (entry slot, err error) {
	name := laneKey(key, at)
	err = s.scanLanes(ctx, groupPrefix(key.Namespace, at.lane, at.group), span{from: name, to: name + "\x00"}, false, func(scan *laneScan) {
		for _, value := range scan.all {
			entry = slot{at, decodeBlobs(pack.NewReader(value))}
		}
	})
	return entry, err
}

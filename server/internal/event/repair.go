package event

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Repair is for a caller that has found some keys in a range, and could not use them all. Usually another
// call has moved them, and then Repair costs one scan. But a row may have been lost or changed from outside,
// and its place would then stay at the front of the lane for ever.
//
// An event whose row is missing becomes a dead letter, as one with a damaged record
// does. Any other is listed where its record says. Repair reports whether it found such a place.
func Repair(ctx context.Context, s Store, r Range, keys []Key) (found bool, _ error) {
	stale, err := RepairPlaces(ctx, s, r, keys, func(stored []byte, p Place) bool {
		record := Parse(stored)
		return record != nil && record.IsAt(r.Lane, p)
	})
	if err != nil || len(stale) == 0 {
		return false, err
	}
	return true, s.Update(ctx, stale, func(_ int, stored []byte, now time.Time) (*Row, error) {
		record, err := decode(stored, now)
		if err != nil || record.State == Unknown {
			return nil, err
		}
		return record.row(), nil
	}).Wait(ctx)
}

// RepairPlaces calls Store.Repair for the places in a range that have one of the
// keys, and whose record does not belong there. It returns their keys, each once.
func RepairPlaces(ctx context.Context, s Store, r Range, keys []Key, belongs func(record []byte, p Place) bool) ([]Key, error) {
	suspects := make(map[Key]bool, len(keys))
	for _, key := range keys {
		suspects[key] = true
	}
	places, err := scanFor(ctx, s, r, func(p Place) bool { return suspects[Key{r.Namespace, p.ID}] })
	if err != nil || len(places) == 0 {
		return nil, err
	}
	found, err := s.Get(ctx, KeysAt(r.Namespace, places)).Wait(ctx)
	misplaced := map[Place]bool{}
	for i, record := range found.Records {
		if !belongs(record, places[i]) {
			misplaced[places[i]] = true
		}
	}
	if err != nil || len(misplaced) == 0 {
		return nil, err
	}
	// A row that moved between the scan and the read has taken its place with it.
	if places, err = scanFor(ctx, s, r, func(p Place) bool { return misplaced[p] }); err != nil || len(places) == 0 {
		return nil, err
	}
	stale := KeysAt(r.Namespace, places)
	slices.SortFunc(stale, func(a, b Key) int { return strings.Compare(a.ID, b.ID) })
	return slices.Compact(stale), s.Repair(ctx, r, places)
}

// scanFor returns the places in a range that are wanted.
func scanFor(ctx context.Context, s Store, r Range, wanted func(Place) bool) ([]Place, error) {
	page, err := s.Scan(ctx, r)
	return slices.DeleteFunc(page.Places, func(p Place) bool { return !wanted(p) }), err
}

// IsAt reports whether a place in a lane is the event's own.
func (r *Record) IsAt(lane Lane, p Place) bool { return r.Lane() == lane && r.Due.Equal(p.Due) }

package timeline

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
)

const (
	// step is the most rows that one commit deletes.
	step = 1000
	// repairStep is how many of a list's oldest positions one repair looks at. It is small because servers often race to delete the same rows.
	repairStep = 32
)

// Delete deletes rows, in order, until it has freed at least some bytes. It
// returns the positions that it got through, and how many bytes they held.
func (t Timeline) Delete(ctx context.Context, positions []Position, bytes int64) (deleted []Position, freed int64, err error) {
	sizes := make([]int64, len(positions)) // A rule may run again, and must not count its row twice.
	gone := make([]bool, len(positions))
	err = t.Store.Update(ctx, t.Keys(positions), func(i int, record []byte, _ time.Time) (*event.Row, error) {
		gone[i] = !isAt(record, positions[i].At)
		if freed, sizes[i] = freed-sizes[i], 0; freed >= bytes {
			return nil, nil
		}
		h, rest := ReadHeader(record)
		if rest != nil && !h.At.Equal(positions[i].At) {
			return nil, nil // A newer row has taken the key.
		}
		sizes[i] = int64(h.Size) + t.Overhead
		freed += sizes[i]
		return &event.Row{}, nil
	}).Wait(ctx)
	if err != nil {
		return nil, 0, err
	}
	suspects := map[string][]event.Key{}
	for i, p := range positions {
		if sizes[i] > 0 {
			deleted = append(deleted, p)
		}
		if gone[i] {
			suspects[p.Endpoint] = append(suspects[p.Endpoint], t.Key(p.Endpoint, p.ID))
		}
	}
	return deleted, freed, t.repair(ctx, suspects)
}

func isAt(record []byte, at time.Time) bool {
	h, _ := ReadHeader(record)
	return h.At.Equal(at)
}

// repair is for the rows of each endpoint that were not at their positions. Usually another server
// has deleted them. But if a row was lost, its position stays, and only a repair lets it be deleted.
func (t Timeline) repair(ctx context.Context, suspects map[string][]event.Key) error {
	lists, err := t.Lists(ctx, slices.Collect(maps.Keys(suspects)))
	for i := 0; i < len(lists) && err == nil; i++ {
		oldest := event.Range{Namespace: t.Prefix + lists[i].Endpoint, Lane: event.HistoryLane, Group: lists[i].Group, Limit: repairStep}
		_, err = event.RepairPlaces(ctx, t.Store, oldest, suspects[lists[i].Endpoint], func(record []byte, p event.Place) bool { return isAt(record, p.Due) })
	}
	return err
}

// Trimmer deletes a timeline's oldest rows. It remembers how old each endpoint's
// oldest row is, so that it reads only the endpoints that have something to lose.
// It is for one goroutine.
type Trimmer struct {
	Timeline
	oldest map[string]time.Time
}

// Survey starts a round of trimming, and returns the size of each endpoint that has rows.
func (t *Trimmer) Survey(ctx context.Context, counts map[string]event.Counts) (sizes map[string]int64, err error) {
	sizes = t.Sizes(counts)
	if t.oldest == nil {
		t.oldest = map[string]time.Time{}
	}
	maps.DeleteFunc(t.oldest, func(endpoint string, _ time.Time) bool { return sizes[endpoint] == 0 })
	var unknown []string
	for endpoint := range sizes {
		if _, known := t.oldest[endpoint]; !known {
			unknown = append(unknown, endpoint)
		}
	}
	return sizes, t.findOldest(ctx, unknown)
}

func (t *Trimmer) findOldest(ctx context.Context, endpoints []string) error {
	firsts := make([][]Position, len(endpoints))
	err := event.ForEach(ctx, len(endpoints), func(ctx context.Context, i int) (err error) {
		firsts[i], err = t.ScanEndpoints(ctx, endpoints[i:i+1], Span{}, 1)
		return err
	})
	for i, endpoint := range endpoints {
		if delete(t.oldest, endpoint); len(firsts[i]) > 0 {
			t.oldest[endpoint] = firsts[i][0].At
		}
	}
	return err
}

// Expire deletes one step of each endpoint's rows that are older than it keeps
// them. It takes the bytes that this frees off sizes, and reports whether more are due.
func (t *Trimmer) Expire(ctx context.Context, now time.Time, keepFor func(endpoint string) time.Duration, sizes map[string]int64) (more bool, err error) {
	var due []string
	for endpoint, oldest := range t.oldest {
		if now.Sub(oldest) > keepFor(endpoint) {
			due = append(due, endpoint)
		}
	}
	freed, full := make([]int64, len(due)), make([]bool, len(due))
	err = event.ForEach(ctx, len(due), func(ctx context.Context, i int) error {
		positions, err := t.ScanEndpoints(ctx, due[i:i+1], Span{Until: now.Add(-keepFor(due[i]))}, step)
		if full[i] = len(positions) == step; err == nil {
			_, freed[i], err = t.Delete(ctx, positions, math.MaxInt64)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	for i, endpoint := range due {
		sizes[endpoint] -= freed[i]
	}
	return slices.Contains(full, true), t.findOldest(ctx, due)
}

// Free deletes the oldest rows of some endpoints until it has freed some bytes, and tells gone of each row.
func (t *Trimmer) Free(ctx context.Context, endpoints []string, bytes int64, gone func(Position)) error {
	for bytes > 0 {
		endpoints = slices.DeleteFunc(endpoints, func(endpoint string) bool { return t.oldest[endpoint].IsZero() })
		slices.SortFunc(endpoints, func(a, b string) int { return t.oldest[a].Compare(t.oldest[b]) })
		// The oldest n rows of all are among those of the n endpoints whose first rows are the oldest.
		oldest := endpoints[:min(step, len(endpoints))]
		positions, err := t.ScanEndpoints(ctx, oldest, Span{}, step)
		if err != nil {
			return err
		}
		deleted, freed, err := t.Delete(ctx, positions, bytes)
		if err != nil || len(deleted) == 0 {
			return err
		}
		for _, p := range deleted {
			gone(p)
		}
		if err := t.findOldest(ctx, oldest); err != nil {
			return err
		}
		bytes -= freed
	}
	return nil
}

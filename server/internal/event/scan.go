package event

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// readsAtOnce is how many independent reads are under way together.
const readsAtOnce = 256

// ForEach calls read for each i below n, many at once, so that a store across the
// network can answer them in one round trip. It stops at the first error.
func ForEach(ctx context.Context, n int, read func(ctx context.Context, i int) error) error {
	if n == 1 {
		return read(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	// Each goroutine starts one more, which runs only once a processor is free. So reads that wait each get a
	// goroutine, while a few goroutines do all the reads of a data directory, where starting one costs as much as a read.
	var taken atomic.Int64
	var work func() error
	work = func() (err error) {
		i := int(taken.Add(1)) - 1
		if i+1 < n {
			group.TryGo(work)
		}
		for ; i < n && err == nil; i = int(taken.Add(1)) - 1 {
			err = read(ctx, i)
		}
		return err
	}
	group.Go(work)
	return group.Wait()
}

// ScanAll returns the page of each range.
func ScanAll(ctx context.Context, s Store, ranges []Range) ([]Page, error) {
	pages := make([]Page, len(ranges))
	err := ForEach(ctx, len(ranges), func(ctx context.Context, i int) (err error) {
		pages[i], err = s.Scan(ctx, ranges[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return pages, nil
}

// KeysAt returns the key of the row at each place.
func KeysAt(namespace string, places []Place) []Key {
	keys := make([]Key, len(places))
	for i, p := range places {
		keys[i] = Key{Namespace: namespace, ID: p.ID}
	}
	return keys
}

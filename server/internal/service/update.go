package service

import (
	"context"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/order"
)

// update is event.Update that also tells the sequencer of each ordered event
// that has left the head of its key, or joined the back.
func update[T any](ctx context.Context, s *Service, keys []event.Key, change event.Change[T]) commit.Pending[[]T] {
	var moved []order.Key
	updated := event.Update(ctx, tracedStore{s.opts.Store}, keys, func(i int, r *event.Record, now time.Time) (T, error) {
		key := r.Order().Key
		result, err := change(i, r, now)
		if key != "" && !r.IsHead() {
			moved = append(moved, order.Key{Namespace: keys[i].Namespace, Value: key})
		}
		return result, err
	})
	return commit.Then(updated, func(results []T) ([]T, error) {
		if moved != nil {
			s.sequencer.Changed(moved...)
		}
		return results, nil
	})
}

// eventRequest is a request that names one event.
type eventRequest interface {
	GetNamespace() string
	GetEventId() string
}

// updateOne applies a change to the event that a request names, and gives the
// change's result to answer once it is durable.
func updateOne[T, Response any](
	ctx context.Context, s *Service, req eventRequest, change event.Change[T], answer func(T) Response,
) commit.Pending[Response] {
	key, err := keyOf(req)
	if err != nil {
		return commit.Failed[Response](err)
	}
	return commit.Then(update(ctx, s, []event.Key{key}, change), func(results []T) (Response, error) {
		return answer(results[0]), nil
	})
}

// updateDistinct is update for keys that may repeat. The change sees only the
// first of each, and the result of a repeat is the zero T.
func updateDistinct[T any](ctx context.Context, s *Service, keys []event.Key, change event.Change[T]) commit.Pending[[]T] {
	if len(keys) == 1 {
		return update(ctx, s, keys, change)
	}
	return updateSome(ctx, s, keys, firstOfEach(keys), make([]T, len(keys)), change)
}

// updateSome is update for the keys at some positions, whose results it puts in results.
func updateSome[T any](
	ctx context.Context, s *Service, keys []event.Key, positions []int, results []T, change event.Change[T],
) commit.Pending[[]T] {
	chosen := make([]event.Key, len(positions))
	for i, position := range positions {
		chosen[i] = keys[position]
	}
	updated := update(ctx, s, chosen, func(i int, r *event.Record, now time.Time) (T, error) {
		return change(positions[i], r, now)
	})
	return commit.Then(updated, func(some []T) ([]T, error) {
		for i, position := range positions {
			results[position] = some[i]
		}
		return results, nil
	})
}

// firstOfEach returns the position at which each key first appears.
func firstOfEach(keys []event.Key) (positions []int) {
	seen := make(map[event.Key]bool, len(keys))
	for i, key := range keys {
		if !seen[key] {
			seen[key], positions = true, append(positions, i)
		}
	}
	return positions
}

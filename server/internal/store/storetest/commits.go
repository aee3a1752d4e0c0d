package storetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// mustReturn fails the test if calls blocks.
func (s suite) mustReturn(calls func()) {
	s.Helper()
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		calls()
	}()
	select {
	case <-returned:
	case <-time.After(hangLimit):
		s.Fatal("a call blocked")
	}
}

// startDoesNotBlock starts calls on a key whose earlier commits nobody has waited for.
func (s suite) startDoesNotBlock() {
	const calls = 3000 // more than a store's queues are likely to hold
	ctx, keys := s.Context(), []event.Key{key("a")}
	var (
		updates []commit.Commit
		gets    []commit.Pending[event.Records]
		counts  []commit.Pending[event.Counts]
	)
	s.mustReturn(func() {
		for i := range calls {
			row := inLane(event.QueuedLane, i)
			updates = append(updates, s.store.Update(ctx, keys, write(row)))
			gets = append(gets, s.store.Get(ctx, keys))
			counts = append(counts, s.store.Count(ctx, "ns"))
		}
	})
	for _, i := range []int{calls - 1, 0, calls / 2} {
		_, err := gets[i].Wait(ctx)
		require.NoError(s, err)
		_, err = counts[i].Wait(ctx)
		require.NoError(s, err)
		require.NoError(s, updates[i].Wait(ctx))
		require.Equal(s, "r", string(s.get(key("a"))))
	}
}

// waitInAnyOrder starts many updates on one goroutine, as a Batch stream does.
func (s suite) waitInAnyOrder() {
	const keys, each = 10, 10
	ctx := s.Context()
	var commits []commit.Commit
	s.mustReturn(func() {
		for i := range keys * each {
			commits = append(commits, s.store.Update(ctx, []event.Key{key(strconv.Itoa(i % keys)), key("all")}, increment))
		}
	})
	var finished [keys]int
	for _, i := range rand.New(rand.NewPCG(4, 4)).Perm(len(commits)) {
		s.mustReturn(func() { assert.NoError(s, commits[i].Wait(ctx)) })
		finished[i%keys]++
		require.GreaterOrEqual(s, len(s.get(key(strconv.Itoa(i%keys)))), finished[i%keys])
	}
	for i := range keys {
		require.Len(s, s.get(key(strconv.Itoa(i))), each)
	}
	require.Len(s, s.get(key("all")), keys*each)
}

// finishedMeansFinished checks that a commit.Stepped which says that it is finished has no rule left to run.
func (s suite) finishedMeansFinished() {
	ctx, runs := s.Context(), 0
	var commits []commit.Commit
	for range 10 { // All but the first guess the row wrongly, in a store that guesses.
		commits = append(commits, s.store.Update(ctx, []event.Key{key("a")}, func(i int, record []byte, now time.Time) (*event.Row, error) {
			runs++
			return increment(i, record, now)
		}))
	}
	for _, c := range commits {
		before, finished := runs, false
		if stepped, ok := c.(commit.Stepped); ok {
			require.NoError(s, stepped.SharedStep().Wait(ctx))
			finished = stepped.IsFinished()
		}
		require.NoError(s, c.Wait(ctx))
		require.False(s, finished && runs > before)
	}
	require.Len(s, s.get(key("a")), len(commits))
}

func (s suite) abandoned() {
	gone, cancel := context.WithCancel(s.Context())
	defer cancel()
	for _, ctx := range []context.Context{s.Context(), gone} {
		s.store.Update(ctx, []event.Key{key("a"), key("b")}, write(inLane(event.QueuedLane, 0)))
		s.store.Get(ctx, []event.Key{key("a"), key("b")})
	}
	cancel()
	s.mustReturn(func() {
		assert.NoError(s, s.update(s.Context(), []event.Key{key("b"), key("a"), key("c")}, write(inLane(event.LeasedLane, 1))))
		_, err := s.store.Scan(s.Context(), event.Range{Namespace: "ns", Lane: event.QueuedLane, Limit: 10})
		assert.NoError(s, err)
		assert.NoError(s, s.store.Walk(s.Context(), func(event.Key, event.Row) error { return nil }))
	})
	require.EqualValues(s, 3, s.count().Events())
}

func (s suite) failureIsSeparate() {
	ctx, keys, refused := s.Context(), []event.Key{key("a")}, errors.New("refused")
	before := s.store.Update(ctx, keys, increment)
	failing := s.store.Update(ctx, keys, func(int, []byte, time.Time) (*event.Row, error) { return &event.Row{}, refused })
	after := s.store.Update(ctx, keys, increment)
	require.ErrorIs(s, failing.Wait(ctx), refused)
	require.NoError(s, after.Wait(ctx))
	require.NoError(s, before.Wait(ctx))
	require.Len(s, s.get(key("a")), 2)
}

// ruleLifetime checks what lets a rule write to its caller's variables without a
// lock. It must hold also when the caller gives up.
func (s suite) ruleLifetime() {
	keys := make([]event.Key, 20)
	for i := range keys {
		keys[i] = key(strconv.Itoa(i))
	}
	var overlapping, late atomic.Int32
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			var running, returned atomic.Bool
			ctx, cancel := context.WithCancel(s.Context())
			defer cancel()
			err := s.update(ctx, keys, func(i int, record []byte, now time.Time) (*event.Row, error) {
				if running.Swap(true) {
					overlapping.Add(1)
				}
				defer running.Store(false)
				if caller%2 == 0 {
					cancel()
				}
				runtime.Gosched()
				if returned.Load() {
					late.Add(1)
				}
				return increment(i, record, now)
			})
			returned.Store(true)
			if caller%2 == 1 || !errors.Is(err, context.Canceled) {
				assert.NoError(s, err)
			}
		})
	}
	callers.Wait()
	require.NoError(s, s.update(s.Context(), keys, increment))
	require.Zero(s, overlapping.Load(), "two runs of one rule overlapped")
	require.Zero(s, late.Load(), "a rule ran after Wait had returned")
}

// readsNeverGoBack checks that Get shows every finished commit, and never less than it showed before.
func (s suite) readsNeverGoBack() {
	const writes = 100
	var finished atomic.Int64
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for range writes {
			assert.NoError(s, s.update(s.Context(), []event.Key{key("a")}, increment))
			finished.Add(1)
		}
	})
	for seen := 0; seen < writes; runtime.Gosched() {
		least := max(seen, int(finished.Load()))
		seen = len(s.get(key("a")))
		require.GreaterOrEqual(s, seen, least)
	}
}

package remote

import (
	"context"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// Update implements event.Store.
//
// It first runs the rule on a guess: the row as this server last saw it, or else
// no row, at about the database's time. The database either confirms the guess
// and writes, or replies with the real row, on which the rule runs again.
func (s *Store[Q]) Update(ctx context.Context, keys []event.Key, rule event.Rule) commit.Commit {
	return s.newUpdate(keys, rule).start(ctx)
}

// Get implements event.Store. It is an update that writes nothing, and so takes one round trip.
func (s *Store[Q]) Get(ctx context.Context, keys []event.Key) commit.Pending[event.Records] {
	found := event.Records{Records: make([][]byte, len(keys))}
	u := s.newUpdate(keys, func(i int, record []byte, _ time.Time) (*event.Row, error) {
		found.Records[i] = record
		return nil, nil
	})
	return commit.After(u.start(ctx), func() (event.Records, error) {
		found.Now = u.readAt
		return found, nil
	})
}

// update is the commit of one Update. It works in rounds, each of which sends
// every shard at most one job.
type update[Q any] struct {
	store *Store[Q]
	rule  event.Rule
	// left holds the swaps that are neither finished nor in this round's jobs.
	left []*Swap
	jobs []*job[Q]
	// readAt is the earliest time at which the database read one of the rows.
	readAt time.Time
}

func (s *Store[Q]) newUpdate(keys []event.Key, rule event.Rule) *update[Q] {
	// All keys get one time, which keeps a delivery's events in order across shards.
	// It is the earliest, because no guess may be ahead of its shard's clock.
	guessedAt := time.Now()
	var now time.Time
	for _, key := range keys {
		now = earliest(now, s.shardOf(key).clock.at(guessedAt))
	}
	swaps, left := make([]Swap, len(keys)), make([]*Swap, len(keys))
	for i, key := range keys {
		swaps[i] = Swap{Key: key, Old: s.recent.guess(key), Guessed: true, index: i, now: now, guessedAt: guessedAt}
		left[i] = &swaps[i]
	}
	return &update[Q]{store: s, rule: rule, left: left}
}

func (s *Store[Q]) shardOf(key event.Key) *shard[Q] { return s.shards[s.options.ShardOf(key)] }

// start submits the first round, so that calls started by one goroutine share a batch.
func (u *update[Q]) start(ctx context.Context) commit.Commit {
	if len(u.left) == 0 {
		u.readAt = u.store.shards[0].clock.at(time.Now())
		return commit.Done
	}
	if err := u.submitRound(ctx); err != nil {
		return commit.Refused(err)
	}
	return u
}

// Wait implements commit.Commit. It must be called only once.
func (u *update[Q]) Wait(ctx context.Context) error {
	for len(u.jobs) > 0 {
		if err := u.finishRound(ctx); err != nil {
			return err
		}
		if err := u.submitRound(ctx); err != nil {
			return err
		}
	}
	return nil
}

// SharedStep implements commit.Stepped.
func (u *update[Q]) SharedStep() commit.Commit {
	if len(u.jobs) != 1 || u.jobs[0].wave == nil {
		return commit.Done
	}
	return u.jobs[0].wave
}

// IsFinished implements commit.Stepped.
func (u *update[Q]) IsFinished() bool {
	return len(u.left) == 0 && !slices.ContainsFunc(u.jobs, func(j *job[Q]) bool {
		select {
		case <-j.done:
			return slices.ContainsFunc(j.swaps, func(s *Swap) bool { return !s.Held })
		default:
			return true
		}
	})
}

// submitRound runs the rule on the next keys, until some shard's job is full.
func (u *update[Q]) submitRound(ctx context.Context) error {
	u.jobs = nil
	for full := false; len(u.left) > 0 && !full; u.left = u.left[1:] {
		swap := u.left[0]
		if err := swap.plan(ctx, u.rule); err != nil {
			return err
		}
		if swap.Guessed || swap.Write != nil {
			j := u.jobFor(ctx, u.store.shardOf(swap.Key))
			j.swaps = append(j.swaps, swap)
			j.load = load{items: len(j.swaps), bytes: j.bytes + swap.size()}
			full = j.reaches(batchLoad)
		} else if swap.err != nil {
			return swap.err
		}
	}
	return submit(u.jobs)
}

func (u *update[Q]) jobFor(ctx context.Context, shard *shard[Q]) *job[Q] {
	for _, j := range u.jobs {
		if j.shard == shard {
			return j
		}
	}
	u.jobs = append(u.jobs, shard.newJob(ctx))
	return u.jobs[len(u.jobs)-1]
}

// finishRound waits for the jobs, and puts the swaps that did not hold first in the next round.
func (u *update[Q]) finishRound(ctx context.Context) error {
	if err := u.store.await(ctx, u.jobs); err != nil {
		return err
	}
	var again []*Swap
	var failed *Swap
	for _, j := range u.jobs {
		u.readAt = earliest(u.readAt, j.now)
		for _, swap := range j.swaps {
			swap.Write = nil // This frees the payload.
			if !swap.Held {
				swap.Old, swap.Guessed, swap.now = swap.Current, false, j.now
				again = append(again, swap)
			} else if swap.err != nil && (failed == nil || swap.index < failed.index) {
				failed = swap
			}
		}
	}
	if failed != nil {
		return failed.Err()
	}
	if len(again) > 0 {
		u.left = append(again, u.left...)
	}
	return nil
}

// plan runs the rule on what the key is believed to hold. It blocks only for a
// damaged row, which is never a guess.
func (s *Swap) plan(ctx context.Context, rule event.Rule) (err error) {
	var row *event.Row
	if row, s.err = rule(s.index, s.Old.Record, s.now); s.err != nil || row == nil {
		return nil //nolint:nilerr // The rule's error is kept in s.err until the swap has held.
	}
	// The bytes are copied, because a batch may outlive a caller that has given up.
	s.Write = &Write{Cell: Cell{Record: slices.Clip(slices.Clone(row.Record))}}
	if s.Old.Locate != nil {
		if s.Old.Cell, err = s.Old.Locate(ctx); err != nil {
			return err
		}
	}
	if row.Lane == event.NoLane {
		s.Write.Expires = row.Expires
		return nil
	}
	s.Write.Lane, s.Write.Group, s.Write.Due, s.Write.PayloadSize = row.Lane, row.Group, row.Due, s.Old.PayloadSize
	if row.Payload != nil {
		s.Write.Payload, s.Write.PayloadSize = slices.Clone(row.Payload), len(row.Payload)
	}
	return nil
}

func (s *Swap) size() int {
	n := len(s.Key.Namespace) + len(s.Key.ID) + len(s.Old.Version)
	if s.Write != nil {
		n += len(s.Write.Record) + len(s.Write.Payload)
	}
	return n
}

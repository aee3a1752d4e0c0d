package history

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/timeline"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// The default caps. Redis holds everything in memory, so there they are small.
var (
	DiskCaps   = config.HistoryCaps{Bytes: 10 << 30, RejectedBytes: 4 << 30}
	MemoryCaps = config.HistoryCaps{Bytes: 64 << 20, RejectedBytes: 16 << 20}
)

const (
	// The keeper rests for at least trimEvery between rounds, and for trimRest times
	// as long as it took to count, so that it uses little of a server with many endpoints.
	trimEvery = 500 * time.Millisecond
	trimRest  = 20
	// measureEvery gives the space that one round has freed time to come back before the disk is measured again.
	measureEvery = 15 * time.Second
	// runsKeptFor is the least time for which a replay run can be resumed.
	runsKeptFor = 30 * 24 * time.Hour
	// rejectionShares is how many endpoints can be flooded before their rejections fill the server's cap.
	rejectionShares = 4
)

// spaceReporter is a store that can tell how near it is to being full.
type spaceReporter interface {
	// SpareBytes is how much may still be stored before space gets short. It is negative once space is short.
	SpareBytes() (int64, error)
}

// Keeper deletes the entries and rejections that are too old, or that do not fit.
type Keeper struct {
	Store event.Store
	// Caps returns the caps in force.
	Caps func() config.HistoryCaps
	// KeepFor returns how long an endpoint keeps history, or 0 if it keeps none or does not exist.
	KeepFor func(endpoint string) time.Duration
	// Rejections is told of each rejection that a cap pushes out.
	Rejections *rejections.Writer

	entries, rejections, unkept, runs timeline.Trimmer
	// formerly has the last setting of each endpoint that has entries but no longer keeps history.
	formerly map[string]time.Duration
	// space is how much the store had for entries and rejections together, when it was last measured.
	space      int64
	measuredAt time.Time

	usage   atomic.Pointer[Usage]
	evicted atomic.Uint64
	// evictedUpTo is the arrival, in Unix microseconds, of the last entry that did not fit.
	evictedUpTo atomic.Int64
}

// Usage says how much history holds, for the metrics.
type Usage struct {
	// Used is in bytes. Caps are the ones in force, which a nearly full disk lowers.
	Used, Caps config.HistoryCaps
	// Evicted counts the events, and NotKept the rejections, that this server has dropped for a cap.
	Evicted, NotKept uint64
}

// Usage returns the figures of the last round.
func (k *Keeper) Usage() (u Usage) {
	if last := k.usage.Load(); last != nil {
		u = *last
	}
	u.Evicted, u.NotKept = k.evicted.Load(), k.Rejections.NotKeptTotal()
	return u
}

// HasEvicted reports whether the cap has pushed out entries that arrived as late as some time.
func (k *Keeper) HasEvicted(arrival time.Time) bool {
	return arrival.UnixMicro() <= k.evictedUpTo.Load()
}

// Run trims until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	k.entries.Timeline, k.runs.Timeline = Entries(k.Store), Runs(k.Store)
	k.rejections.Timeline, k.unkept.Timeline = rejections.Kept(k.Store), rejections.Unkept(k.Store)
	for rest := trimEvery; wake.Sleep(ctx, rest); {
		began := time.Now()
		counts, err := k.Store.Counts(ctx, event.InternalPrefix)
		rest = min(max(trimEvery, trimRest*time.Since(began)), measureEvery)
		// The server's readiness check reports a store that fails.
		if err == nil {
			if more, err := k.trim(ctx, counts); more && err == nil {
				rest /= trimRest
			}
		}
	}
}

// trim is one round. It reports whether more rows are too old than one round deletes.
func (k *Keeper) trim(ctx context.Context, counts map[string]event.Counts) (more bool, err error) {
	if err := k.findFormerSettings(ctx, counts); err != nil {
		return false, err
	}
	now, err := k.entries.Now(ctx)
	expire := func(t *timeline.Trimmer, atLeast time.Duration) (sizes map[string]int64) {
		if err == nil {
			sizes, err = t.Survey(ctx, counts)
		}
		if err == nil {
			var some bool
			some, err = t.Expire(ctx, now, func(endpoint string) time.Duration { return max(atLeast, k.keepFor(endpoint)) }, sizes)
			more = more || some
		}
		return sizes
	}
	entries, rejected := expire(&k.entries, 0), expire(&k.rejections, 0)
	expire(&k.unkept, time.Hour)
	expire(&k.runs, runsKeptFor)
	if err != nil {
		return false, err
	}

	used := config.HistoryCaps{Bytes: sum(entries), RejectedBytes: sum(rejected)}
	caps := k.capsInForce(ctx, used)
	k.usage.Store(&Usage{Used: used, Caps: caps})
	share := fairShare(rejected, caps.RejectedBytes)
	for endpoint, size := range rejected {
		notKept := func(p timeline.Position) { k.Rejections.NotKept(p.Endpoint, p.At) }
		if err := k.rejections.Free(ctx, []string{endpoint}, size-share, notKept); err != nil {
			return false, err
		}
	}
	evicted := func(p timeline.Position) {
		k.evicted.Add(1)
		k.evictedUpTo.Store(p.At.UnixMicro())
	}
	return more, k.entries.Free(ctx, slices.Collect(maps.Keys(entries)), used.Bytes-caps.Bytes, evicted)
}

// keepFor returns how long an endpoint's entries and rejections are kept. When history is turned off, or
// its endpoint is gone or broken, it keeps its last setting, so that a mistake in the config destroys nothing.
func (k *Keeper) keepFor(endpoint string) time.Duration {
	return cmp.Or(k.KeepFor(endpoint), k.formerly[endpoint], config.DefaultHistory)
}

// findFormerSettings reads the last setting of an endpoint from its newest entry, which also works after a restart.
func (k *Keeper) findFormerSettings(ctx context.Context, counts map[string]event.Counts) error {
	formerly := map[string]time.Duration{}
	for endpoint := range k.entries.Sizes(counts) {
		if k.KeepFor(endpoint) > 0 {
			continue
		}
		if formerly[endpoint] = k.formerly[endpoint]; formerly[endpoint] > 0 {
			continue
		}
		newest, err := k.entries.ScanEndpoints(ctx, []string{endpoint}, timeline.Span{NewestFirst: true}, 1)
		if err != nil {
			return err
		}
		events, err := readEvents(ctx, k.entries.Timeline, newest)
		if err != nil {
			return err
		}
		if len(events) > 0 && events[0] != nil {
			formerly[endpoint] = events[0].Entry.KeepUntil.Sub(events[0].Entry.At)
		}
	}
	k.formerly = formerly
	return nil
}

// capsInForce lowers the caps on a store that is nearly full. Rejections give way before events do.
func (k *Keeper) capsInForce(ctx context.Context, used config.HistoryCaps) config.HistoryCaps {
	if total := used.Bytes + used.RejectedBytes; total > 0 && time.Since(k.measuredAt) >= measureEvery {
		k.space, k.measuredAt = k.measure(ctx, total), time.Now()
	}
	caps := k.Caps()
	if !k.measuredAt.IsZero() {
		caps.Bytes, caps.RejectedBytes = min(caps.Bytes, k.space), min(caps.RejectedBytes, max(0, k.space-used.Bytes))
	}
	return caps
}

// measure returns how many bytes history can hold, given how many it holds now.
func (k *Keeper) measure(ctx context.Context, used int64) int64 {
	if store, ok := k.Store.(spaceReporter); ok {
		if spare, err := store.SpareBytes(); err == nil {
			return max(0, used+spare)
		}
	} else if fault.ReasonOf(k.Store.Check(ctx)) == fault.DiskFull {
		return used / 2
	}
	return math.MaxInt64
}

// fairShare returns the most bytes that one endpoint's rejections may take. If the
// total would still be too large, it is lower, so that only the largest lose any.
func fairShare(sizes map[string]int64, total int64) int64 {
	share := total / rejectionShares
	for i, size := range slices.Sorted(maps.Values(sizes)) {
		if equal := total / int64(len(sizes)-i); size > equal {
			return min(share, equal)
		}
		total -= size
	}
	return share
}

func sum(sizes map[string]int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

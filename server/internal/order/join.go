package order

import (
	"context"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// Joiner gives the events of one call their places at the back of their keys. It is for one goroutine.
type Joiner struct {
	// last has the time at which the last waiting event of each key joined it.
	last   map[Key]time.Time
	joined int
}

// NewJoiner reads where each of some keys ends, which may repeat. The clock alone cannot
// tell, because it may have stepped back since this server, or another, stored an event.
func NewJoiner(store event.Store, keys []Key) commit.Pending[*Joiner] {
	return commit.Later(func(ctx context.Context) (*Joiner, error) {
		j := &Joiner{last: make(map[Key]time.Time, len(keys))}
		var ranges []event.Range
		for _, key := range keys {
			if _, repeat := j.last[key]; !repeat {
				last := key.firstWaiting()
				last.Reverse = true
				j.last[key], ranges = time.Time{}, append(ranges, last)
			}
		}
		pages, err := event.ScanAll(ctx, store, ranges)
		for i, page := range pages {
			if len(page.Places) > 0 {
				j.last[Key{ranges[i].Namespace, ranges[i].Group}] = page.Places[0].Due
			}
		}
		return j, err
	})
}

// Join returns the time at which an event joins its key, given a reading of the store's clock since the event
// arrived. It is later than that of every event that waits in the key.
func (j *Joiner) Join(key Key, now time.Time) time.Time {
	at := now.Truncate(time.Microsecond).Add(time.Duration(j.joined) * time.Microsecond)
	if last := j.last[key]; !at.After(last) {
		at = last.Add(time.Microsecond)
	}
	j.last[key] = at
	j.joined++
	return at
}

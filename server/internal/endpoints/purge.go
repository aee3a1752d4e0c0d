package endpoints

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// purgeDelay lets every server notice a deletion, and stop writing, before its data is looked for.
const purgeDelay = 2 * time.Second

// purge is a removal with its endpoint's name and time of creation, in Unix microseconds.
type purge struct {
	endpoint string
	created  int64
	removal
}

// namespace is the one that is purged. For an endpoint, so are all those under it.
func (p purge) namespace() string {
	if p.subscription == "" {
		return p.endpoint
	}
	return p.endpoint + "/" + p.subscription
}

func (p purge) covers(namespace string) bool {
	return namespace == p.namespace() || p.subscription == "" && strings.HasPrefix(namespace, p.endpoint+"/")
}

// spares reports whether a row remembers an ID whose duplicates must stay duplicates. An endpoint's purge spares the
// IDs that are older than the endpoint. A subscription's spares all but its unhandled events, because its endpoint
// still takes deliveries, and may have used the namespace before the subscription existed.
func (p purge) spares(key event.Key, record []byte) bool {
	if event.IsInternal(key.Namespace) && !strings.HasPrefix(key.Namespace, event.PinsPrefix) {
		return false
	}
	r := event.Parse(record)
	return r != nil && (r.Predates(time.UnixMicro(p.created)) || p.subscription != "" && r.Inbox == nil)
}

// keepPurging deletes the data of deleted endpoints and subscriptions. Finding a namespace's keys
// may take a store a pass over all of its keys, so one pass serves all the deletions that are waiting.
// Any server may purge at any time, and one that stops half way leaves the job to the next.
func (r *Registry) keepPurging(ctx context.Context) {
	if r.AwaitLoaded(ctx) != nil {
		return
	}
	for rest := refreshEvery; wake.Sleep(ctx, rest); {
		waiting := r.waitingPurges()
		if rest = refreshEvery; len(waiting) > 0 && wake.Sleep(ctx, purgeDelay) {
			began := time.Now()
			_ = r.purgeAll(ctx, waiting)  // The server's readiness check reports a store that fails.
			rest += 3 * time.Since(began) // Purging takes at most a quarter of the time.
		}
	}
}

// waitingPurges returns them by their namespaces.
func (r *Registry) waitingPurges() map[string]purge {
	waiting := map[string]purge{}
	for name := range r.removing.Range {
		if e := r.entry(name.(string)); e != nil {
			for _, x := range e.removals {
				p := purge{name.(string), e.created, x}
				waiting[p.namespace()] = p
			}
		}
	}
	return waiting
}

// purgeOf returns the purge that covers a namespace. The server's own rows about a
// namespace are in one such as "\x00pins/billing", and go with it.
func purgeOf(waiting map[string]purge, namespace string) (purge, bool) {
	if event.IsInternal(namespace) {
		_, namespace, _ = strings.Cut(namespace, "/")
	}
	for end := len(namespace); end > 0; end = strings.LastIndexByte(namespace[:end], '/') {
		if p, ok := waiting[namespace[:end]]; ok && p.covers(namespace) {
			return p, true
		}
	}
	return purge{}, false
}

func (r *Registry) purgeAll(ctx context.Context, waiting map[string]purge) error {
	page, unfinished := map[event.Key]purge{}, map[purge]bool{}
	isPurged := func(namespace string) bool {
		_, covered := purgeOf(waiting, namespace)
		return covered
	}
	err := r.opts.Store.Keys(ctx, isPurged, func(key event.Key) error {
		if page[key], _ = purgeOf(waiting, key.Namespace); len(page) < limit.Page {
			return nil
		}
		defer clear(page)
		return r.deleteRows(ctx, page, unfinished)
	})
	if err == nil {
		err = r.deleteRows(ctx, page, unfinished)
	}
	if err != nil {
		return err
	}
	maps.DeleteFunc(waiting, func(_ string, p purge) bool { return unfinished[p] })
	return r.finishPurges(ctx, waiting)
}

// deleteRows deletes the row under each key for its purge. It marks a purge as unfinished if one of its rows changes meanwhile.
//
// Another server may have finished a purge by now, and the name may be in use again. A row is
// surely old if its purge is still waiting after the row was read, and it has not changed since.
func (r *Registry) deleteRows(ctx context.Context, purges map[event.Key]purge, unfinished map[purge]bool) error {
	keys := slices.Collect(maps.Keys(purges))
	found, err := r.opts.Store.Get(ctx, keys).Wait(ctx)
	if err != nil {
		return err
	}
	read, names := make(map[event.Key][]byte, len(keys)), map[string]bool{}
	for i, key := range keys {
		read[key], names[purges[key].endpoint] = found.Records[i], true
	}
	if err := r.table.Read(ctx, slices.Collect(maps.Keys(names))...); err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key event.Key) bool { return !r.isWaiting(purges[key]) || purges[key].spares(key, read[key]) })
	return r.opts.Store.Update(ctx, keys, func(i int, record []byte, _ time.Time) (*event.Row, error) {
		if record != nil && !bytes.Equal(record, read[keys[i]]) {
			unfinished[purges[keys[i]]] = true
			return nil, nil
		}
		return &event.Row{}, nil
	}).Wait(ctx)
}

func (r *Registry) isWaiting(p purge) bool {
	e := r.entry(p.endpoint)
	return e != nil && slices.Contains(e.removals, p.removal)
}

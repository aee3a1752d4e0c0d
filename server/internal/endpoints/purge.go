package endpoints

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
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

// spares reports whether a row remembers an ID that some other caller left under the name, whose duplicates must stay
// duplicates. It is either older than the endpoint, or in a subscription's namespace without having been copied there.
func (p purge) spares(record []byte) bool {
	r := event.Parse(record)
	return r != nil && (r.Predates(time.UnixMicro(p.created)) || p.subscription != "" && !r.WasEnqueued())
}

// keepPurging deletes the data of deleted endpoints and subscriptions. Stores have no index of a
// namespace's completed IDs, so it walks the whole store, once for all the deletions that are waiting.
// Any server may do so at any time, and one that stops half way leaves the job to the next.
func (r *Registry) keepPurging(ctx context.Context) {
	if r.AwaitLoaded(ctx) != nil {
		return
	}
	for rest := refreshEvery; sleep(ctx, rest); {
		waiting := r.waitingPurges()
		if rest = refreshEvery; len(waiting) > 0 && sleep(ctx, purgeDelay) {
			began := time.Now()
			_ = r.purgeAll(ctx, waiting)  // The server's readiness check reports a store that fails.
			rest += 3 * time.Since(began) // Walking takes at most a quarter of the time.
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

// doomedRow is a row that a walk has found for a purge.
type doomedRow struct {
	purge  purge
	record []byte
}

func (r *Registry) purgeAll(ctx context.Context, waiting map[string]purge) error {
	rows, unfinished := map[event.Key]doomedRow{}, map[purge]bool{}
	err := r.opts.Store.Walk(ctx, func(key event.Key, row event.Row) error {
		if p, ok := purgeOf(waiting, key.Namespace); ok && !p.spares(row.Record) {
			rows[key] = doomedRow{p, slices.Clone(row.Record)}
		}
		if len(rows) < limit.Page {
			return nil
		}
		defer clear(rows)
		return r.deleteRows(ctx, rows, unfinished)
	})
	if err == nil {
		err = r.deleteRows(ctx, rows, unfinished)
	}
	if err != nil {
		return err
	}
	maps.DeleteFunc(waiting, func(_ string, p purge) bool { return unfinished[p] })
	return r.finishPurges(ctx, waiting)
}

// deleteRows marks a purge as unfinished if one of its rows has changed since it was found.
//
// Another server may have finished a purge meanwhile, and the name may be in use again. A row is
// surely old if its purge is still waiting after the row was read, and it has not changed since.
func (r *Registry) deleteRows(ctx context.Context, rows map[event.Key]doomedRow, unfinished map[purge]bool) error {
	names := map[string]bool{}
	for _, row := range rows {
		names[row.purge.endpoint] = true
	}
	if err := r.table.Read(ctx, slices.Collect(maps.Keys(names))...); err != nil {
		return err
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(rows)), func(key event.Key) bool { return !r.isWaiting(rows[key].purge) })
	return r.opts.Store.Update(ctx, keys, func(i int, record []byte, _ time.Time) (*event.Row, error) {
		if row := rows[keys[i]]; record != nil && !bytes.Equal(record, row.record) {
			unfinished[row.purge] = true
			return nil, nil
		}
		return &event.Row{}, nil
	}).Wait(ctx)
}

func (r *Registry) isWaiting(p purge) bool {
	e := r.entry(p.endpoint)
	return e != nil && slices.Contains(e.removals, p.removal)
}

// finishPurges frees the names of purges whose rows are gone.
func (r *Registry) finishPurges(ctx context.Context, done map[string]purge) error {
	if err := r.table.Refresh(ctx); err != nil {
		return err
	}
	maps.DeleteFunc(done, func(_ string, p purge) bool { return !r.isWaiting(p) })
	if err := r.endPauses(ctx, done); err != nil {
		return err
	}
	byEndpoint := map[string][]removal{}
	for _, p := range done {
		byEndpoint[p.endpoint] = append(byEndpoint[p.endpoint], p.removal)
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(byEndpoint)), limit.Page) {
		err := r.table.SetEach(ctx, names, func(i int, value []byte, _ time.Time) ([]byte, error) {
			rec := decode(value)
			rec.removals = slices.DeleteFunc(rec.removals, func(x removal) bool { return slices.Contains(byEndpoint[names[i]], x) })
			switch {
			case rec.kind == damaged:
				return value, nil
			case rec.kind == deleted && len(rec.removals) == 0:
				return nil, nil
			}
			return rec.encode(), nil
		})
		if err != nil {
			return err
		}
	}
	return r.releaseGroups(ctx, done)
}

// endPauses makes sure that a new subscription does not inherit a pause or a hold with its name.
func (r *Registry) endPauses(ctx context.Context, done map[string]purge) error {
	for _, stopped := range []*sync.Map{&r.pauses, &r.holds} {
		for namespace := range stopped.Range {
			if _, ok := purgeOf(done, namespace.(string)); ok {
				if err := r.Resume(ctx, namespace.(string)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// releaseGroups frees the name of each group whose last tenant has just been purged.
func (r *Registry) releaseGroups(ctx context.Context, done map[string]purge) error {
	empty := map[string]bool{}
	for _, p := range done {
		if first, _, isTenant := strings.Cut(p.endpoint, "/"); isTenant {
			empty[first] = true
		}
	}
	for name := range r.allEntries {
		if len(empty) == 0 {
			return nil
		}
		if first, _, isTenant := strings.Cut(name, "/"); isTenant {
			delete(empty, first)
		}
	}
	return r.table.SetEach(ctx, slices.Collect(maps.Keys(empty)), func(_ int, value []byte, _ time.Time) ([]byte, error) {
		if decode(value).kind == group {
			return nil, nil
		}
		return value, nil
	})
}

package endpoints

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/limit"
)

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

package endpoints

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	// refreshEvery is how often a server looks for other servers' changes.
	refreshEvery = 500 * time.Millisecond
	// idleAfter is the least time for which an endpoint stays parsed after it was last used.
	idleAfter = 30 * time.Second
)

// Load checks the store against the config and the key file. It must succeed before the server
// answers calls. If there are many endpoints it leaves them for Run to read, and
// until IsLoaded is true, a look-up needs a call of Prepare first.
func (r *Registry) Load(ctx context.Context) error {
	if err := errors.Join(r.CheckKeyring(ctx, r.opts.Keyring()), r.CheckConfig(ctx, r.opts.Config())); err != nil {
		return err
	}
	if err := errors.Join(r.pauseTable.Refresh(ctx), r.holdTable.Refresh(ctx)); err != nil {
		return err
	}
	if size, err := r.table.Size(ctx); err != nil || size > limit.Page {
		return err
	}
	return r.refresh(ctx)
}

// CheckConfig refuses a config file with an endpoint whose name is in use at run time.
func (r *Registry) CheckConfig(ctx context.Context, cfg *config.Config) error {
	names := slices.Sorted(maps.Keys(cfg.Endpoints))
	// A reload may be revoking a token, so it must not depend on a store that may be down.
	if !r.IsLoaded() {
		if err := r.table.Read(ctx, names...); err != nil {
			return err
		}
	}
	var conflicts []error
	for _, name := range names {
		switch e := r.entry(name); {
		case e == nil:
		case e.kind == group:
			conflicts = append(conflicts, fmt.Errorf("the config file has an endpoint %q, but that is a group of endpoints that were made at run time; "+
				"give the one in the file another name", name))
		default:
			conflicts = append(conflicts, fmt.Errorf("the config file has an endpoint %q, but one with that name was made at run time; "+
				"remove it from the file, until `hookseal endpoints delete` has removed the other and its data has been purged", name))
		}
	}
	return errors.Join(conflicts...)
}

// IsLoaded reports whether every record has been read.
func (r *Registry) IsLoaded() bool {
	select {
	case <-r.loaded:
		return true
	default:
		return false
	}
}

// AwaitLoaded returns once every record has been read.
func (r *Registry) AwaitLoaded(ctx context.Context) error {
	select {
	case <-r.loaded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Prepare makes look-ups of some endpoints or namespaces right while the server is still reading
// the records. After that it does nothing, so unknown names never cause a read of the store.
func (r *Registry) Prepare(ctx context.Context, names ...string) error {
	if r.IsLoaded() {
		return nil
	}
	var missing []string
	for _, name := range names {
		first, rest, _ := strings.Cut(name, "/")
		if name != "" && r.OwnerName(name) == "" && len(name) <= limit.Namespace {
			missing = append(missing, first, first+"/"+event.Family(rest))
		}
	}
	return r.table.Read(ctx, missing...)
}

// Run follows other servers' changes, and purges what has been deleted, until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { r.keepPurging(ctx) })
	workers.Go(func() {
		for wake.Sleep(ctx, idleAfter) {
			r.dropIdle()
		}
	})
	for running := true; running; running = wake.Sleep(ctx, refreshEvery) {
		_ = r.refresh(ctx) // The server's readiness check reports a store that fails.
	}
}

// refresh is called by one goroutine at a time.
func (r *Registry) refresh(ctx context.Context) error {
	if err := errors.Join(r.table.Refresh(ctx), r.pauseTable.Refresh(ctx), r.holdTable.Refresh(ctx)); err != nil || r.IsLoaded() {
		return err
	}
	close(r.loaded)
	return nil
}

// apply takes a record that has been read from the store.
func (r *Registry) apply(name string, value []byte) {
	name = strings.Clone(name) // The name must not keep its whole request alive.
	old, e := r.entry(name), &entry{record: decode(value)}
	switch {
	case old == nil && e.kind == unused, old != nil && bytes.Equal(old.encode(), value):
		return
	case e.kind == unused:
		r.entries.Delete(name)
	default:
		r.entries.Store(name, e)
	}
	r.updateNames(name, e.isEndpoint())
	if len(e.removals) > 0 {
		r.removing.Store(name, nil)
	} else {
		r.removing.Delete(name)
	}
	if !strings.Contains(name, "/") {
		r.opts.FirstSegment(name, e.kind != unused)
	}
	if old != nil && old.version != e.version {
		for _, subscription := range e.subscriptions {
			r.opts.Changed(name + "/" + subscription)
		}
	}
}

// dropIdle frees the parsed form of each endpoint that has not been used since the last call.
func (r *Registry) dropIdle() {
	for _, e := range r.allEntries {
		if !e.used.Swap(false) {
			e.parsed.Store(nil)
		}
	}
}

// Package endpoints finds a server's endpoints and subscriptions by name, and
// keeps what can be changed of them while the server runs.
//
// Every server holds the encrypted record of each endpoint that was made at run
// time, so a look-up never reads the store. A record is decrypted and parsed when
// it is first used, and the result is dropped again once it has been idle.
package endpoints

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/btree"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/keyring"
	"github.com/hookseal/hookseal/server/internal/mirror"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Options are what a Registry works with.
type Options struct {
	// Config returns the configuration in force.
	Config func() *config.Config
	// Store may be nil, and then only the config file's endpoints can be looked up.
	Store event.Store
	// Keys holds the keys that providers publish.
	Keys scheme.KeySource
	// Keyring returns the keys of the key file. It is nil if there is none.
	Keyring func() *keyring.Ring
	// Changed is told the namespace of each subscription that has been paused, or whose events may have become deliverable.
	Changed func(namespace string)
	// FirstSegment is told when a group, or a run-time endpoint that is in no group, comes or goes.
	FirstSegment func(name string, exists bool)
}

// Registry is safe for concurrent use, and its look-ups never block.
type Registry struct {
	opts Options

	table   *mirror.Table
	entries sync.Map // an *entry for each name that has a record
	// names has the names of the entries that are endpoints, in order.
	names   btree.Set[string]
	namesMu sync.Mutex
	// loaded is closed once every record has been read.
	loaded chan struct{}
	// removing has the name of each record with removals.
	removing sync.Map

	pauseTable *mirror.Table
	pauses     sync.Map // a Pause for each paused subscription's namespace
	holdTable  *mirror.Table
	holds      sync.Map // a Hold for each held subscription's namespace
}

// entry is one state of a record. A change replaces the entry.
type entry struct {
	record
	parsed atomic.Pointer[parsed]
	// used is set by each look-up, and cleared by each search for idle endpoints.
	used atomic.Bool
}

// parsed is what a definition came to, with one config and one key file.
type parsed struct {
	config   *config.Config
	ring     *keyring.Ring
	endpoint *config.Endpoint
	problem  error
}

// New returns a Registry. Call Load before any look-up, unless it has no store.
func New(opts Options) *Registry {
	if opts.Keyring == nil {
		none := new(keyring.Ring)
		opts.Keyring = func() *keyring.Ring { return none }
	}
	r := &Registry{opts: opts, loaded: make(chan struct{})}
	r.pauseTable = mirror.New(opts.Store, "pauses", r.applyPause)
	r.holdTable = mirror.New(opts.Store, "holds", r.applyHold)
	r.table = mirror.New(opts.Store, "endpoints", r.apply)
	r.table.GroupOf = func(value []byte) string { return decode(value).keyID }
	if opts.Store == nil {
		close(r.loaded)
	}
	return r
}

// Get returns the endpoint with a name, or nil if there is none or it is broken.
func (r *Registry) Get(name string) *config.Endpoint {
	endpoint, _ := r.Find(name)
	return endpoint
}

// Find returns the endpoint with a name, or nil if there is none. It fails for
// one whose stored definition cannot be used.
func (r *Registry) Find(name string) (*config.Endpoint, error) {
	cfg := r.opts.Config()
	if endpoint := cfg.Endpoints[name]; endpoint != nil {
		return endpoint, nil
	}
	e := r.entry(name)
	if e == nil || !e.isEndpoint() {
		return nil, nil
	}
	if !e.used.Load() {
		e.used.Store(true)
	}
	p, ring := e.parsed.Load(), r.opts.Keyring()
	if p == nil || p.config != cfg || p.ring != ring {
		stored := r.open(strings.Clone(name), e.record, cfg, ring) // The name must not keep its whole request alive.
		p = &parsed{cfg, ring, stored.Endpoint, stored.Problem}
		e.parsed.Store(p)
	}
	return p.endpoint, p.problem
}

// OwnerName names the endpoint that a namespace belongs to by whole path segments, or returns "".
// An endpoint that is broken, or still being purged, owns its namespaces too.
func (r *Registry) OwnerName(namespace string) string {
	first, rest, nested := strings.Cut(namespace, "/")
	if r.opts.Config().Endpoints[first] != nil {
		return first
	}
	if nested {
		if tenant := namespace[:len(first)+1+len(event.Family(rest))]; r.entry(tenant) != nil {
			return tenant
		}
	}
	if e := r.entry(first); e != nil && e.kind != group {
		return first
	}
	return ""
}

// History returns how long an endpoint keeps its history, or 0. It leaves an idle endpoint idle.
func (r *Registry) History(name string) time.Duration {
	if endpoint := r.opts.Config().Endpoints[name]; endpoint != nil {
		return endpoint.History
	}
	if e := r.entry(name); e != nil {
		return e.history
	}
	return 0
}

// Identity tells an endpoint apart from a deleted one that had its name.
type Identity struct {
	name    string
	created int64
}

// Identity returns the identity of the endpoint that has a name now.
func (r *Registry) Identity(name string) Identity {
	id := Identity{name: name}
	if e := r.entry(name); e != nil {
		id.created = e.created
	}
	return id
}

// Subscription returns the subscription whose inbox is the namespace, or nil.
func (r *Registry) Subscription(namespace string) *config.Subscription {
	if slash := strings.LastIndexByte(namespace, '/'); slash >= 0 {
		if e := r.Get(namespace[:slash]); e != nil {
			return e.Subscription(namespace[slash+1:])
		}
	}
	return nil
}

// IsBeingPurged reports whether a namespace belongs to an endpoint or subscription
// that has been deleted, and whose data is still there.
func (r *Registry) IsBeingPurged(namespace string) bool {
	owner := r.OwnerName(namespace)
	e := r.entry(owner)
	return e != nil && slices.ContainsFunc(e.removals, func(x removal) bool { return purge{owner, e.created, x}.covers(namespace) })
}

// IsSubscription reports whether a namespace is a subscription's inbox, even if
// its endpoint is broken, or the subscription is still being purged.
func (r *Registry) IsSubscription(namespace string) bool {
	slash := strings.LastIndexByte(namespace, '/')
	if slash < 0 {
		return false
	}
	if e := r.entry(namespace[:slash]); e != nil {
		return slices.Contains(e.subscriptions, namespace[slash+1:]) || e.isRemoving(namespace[slash+1:])
	}
	return r.Subscription(namespace) != nil
}

// IsWithheld reports whether no worker may have a namespace's events, because they have been
// deleted, or because their endpoint is broken and they may be meant for a URL.
func (r *Registry) IsWithheld(namespace string) bool {
	return r.IsBeingPurged(namespace) || r.IsSubscription(namespace) && r.Subscription(namespace) == nil
}

// Names returns in order the first n names of endpoints that have a prefix, come after a name, and are accepted by keep.
func (r *Registry) Names(prefix, after string, n int, keep func(name string) bool) (names []string) {
	r.namesMu.Lock()
	stored := r.names.Copy()
	r.namesMu.Unlock()
	stored.Ascend(max(prefix, after+"\x00"), func(name string) bool {
		if !strings.HasPrefix(name, prefix) {
			return false
		}
		if keep(name) {
			names = append(names, name)
		}
		return len(names) < n
	})
	for name := range r.opts.Config().Endpoints {
		if name > after && strings.HasPrefix(name, prefix) && keep(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(n, len(names))]
}

// updateNames adds a name to those that Names knows, or removes it.
func (r *Registry) updateNames(name string, isEndpoint bool) {
	r.namesMu.Lock()
	defer r.namesMu.Unlock()
	if isEndpoint {
		r.names.Insert(name)
	} else {
		r.names.Delete(name)
	}
}

func (r *Registry) entry(name string) *entry {
	e, _ := r.entries.Load(name)
	found, _ := e.(*entry)
	return found
}

func (r *Registry) allEntries(yield func(string, *entry) bool) {
	r.entries.Range(func(name, e any) bool { return yield(name.(string), e.(*entry)) })
}

package endpoints

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// ErrChanged means that another call changed the endpoint since it was read.
var ErrChanged = fault.New(fault.VersionConflict, "the endpoint does not have the version that the call expected: read it again, and repeat the change")

var errNoKeyFile = fault.New(fault.NoKeyFile,
	"secrets are stored only in encrypted form, and the server has no key: save the output of `hookseal keys new` in a file, and start the server with --key-file")

// Read is Describe, with the endpoint as it is in the store now.
func (r *Registry) Read(ctx context.Context, name string) (*Stored, error) {
	if err := r.table.Read(ctx, name); err != nil {
		return nil, err
	}
	return r.Describe(name), nil
}

// Put stores a complete and valid definition. It fails with ErrChanged unless
// the endpoint is still as old has it, where nil means that it does not exist.
func (r *Registry) Put(ctx context.Context, old *Stored, d *config.Definition, endpoint *config.Endpoint) (*Stored, error) {
	name := endpoint.Name
	next, err := r.newRecord(d, endpoint)
	if err != nil {
		return nil, err
	}
	if first, _, isTenant := strings.Cut(name, "/"); isTenant {
		if err := r.reserveGroup(ctx, first); err != nil {
			return nil, err
		}
	}
	err = r.table.Set(ctx, name, func(value []byte, now time.Time) ([]byte, error) {
		current := decode(value)
		if err := checkFree(name, current, next.subscriptions); err != nil {
			return nil, err
		}
		if !old.isCurrent(current) {
			return nil, ErrChanged
		}
		next.version, next.created, next.updated, next.removals = current.version+1, current.created, now.UnixMicro(), current.removals
		if current.kind != live {
			next.created = next.updated
		}
		for _, subscription := range current.subscriptions {
			if !slices.Contains(next.subscriptions, subscription) {
				next.remove(subscription, now)
			}
		}
		return next.encode(), nil
	})
	return &Stored{Name: name, Definition: d, Endpoint: endpoint, record: next}, err
}

// newRecord returns a record with the definition, which is encrypted whenever there is a key.
func (r *Registry) newRecord(d *config.Definition, endpoint *config.Endpoint) (rec record, err error) {
	ring := r.opts.Keyring()
	rec = record{kind: live, keyID: ring.Newest(), history: endpoint.History, subscriptions: subscriptionNames(endpoint)}
	switch rec.definition, err = d.Text(); {
	case err != nil:
		return rec, err
	case len(rec.definition) > limit.Definition:
		return rec, fault.New(fault.InvalidArgument, "the endpoint's whole definition comes to %d bytes, and the limit is %d", len(rec.definition), limit.Definition)
	case rec.keyID == "" && d.HasSecrets():
		return rec, errNoKeyFile
	}
	// What could not be read back must never be stored.
	if _, err = config.ParseDefinition(rec.definition); err == nil && rec.keyID != "" {
		rec.definition = ring.Encrypt(endpoint.Name, rec.definition)
	}
	return rec, err
}

// CheckFree refuses a name, or a subscription's name, that is a group's or whose old data is still being purged.
func (r *Registry) CheckFree(endpoint *config.Endpoint) error {
	e := r.entry(endpoint.Name)
	if e == nil {
		return nil
	}
	return checkFree(endpoint.Name, e.record, subscriptionNames(endpoint))
}

func subscriptionNames(endpoint *config.Endpoint) (names []string) {
	for _, sub := range endpoint.Subscriptions {
		names = append(names, sub.Name)
	}
	return names
}

func checkFree(name string, current record, subscriptions []string) error {
	const purging = "%q was deleted, and its data is still being purged: try again shortly, or use another name"
	switch i := slices.IndexFunc(subscriptions, current.isRemoving); {
	case current.kind == group:
		return fault.New(fault.NameInUse, "%q is a group of endpoints, so it cannot be an endpoint too: use a name such as %q", name, name+"/acme")
	case current.kind == deleted:
		return fault.New(fault.NameInUse, purging, name)
	case i >= 0:
		return fault.New(fault.NameInUse, purging, name+"/"+subscriptions[i])
	}
	return nil
}

// reserveGroup records that a name is a group's, in the row that an endpoint with
// that name would have. So two servers cannot make it both.
func (r *Registry) reserveGroup(ctx context.Context, name string) error {
	taken := fault.New(fault.NameInUse, "%q is an endpoint, so it cannot be a group too: start the name with another word", name)
	if r.opts.Config().Endpoints[name] != nil {
		return taken
	}
	return r.table.Set(ctx, name, func(value []byte, _ time.Time) ([]byte, error) {
		if k := decode(value).kind; k != unused && k != group {
			return nil, taken
		}
		return record{kind: group}.encode(), nil
	})
}

// Delete erases an endpoint's definition, and leaves its data to be purged.
// It fails with ErrChanged unless the endpoint is still as old has it.
func (r *Registry) Delete(ctx context.Context, old *Stored) error {
	return r.table.Set(ctx, old.Name, func(value []byte, now time.Time) ([]byte, error) {
		if !old.isCurrent(decode(value)) {
			return nil, ErrChanged
		}
		next := record{kind: deleted, created: old.record.created}
		next.remove("", now)
		return next.encode(), nil
	})
}

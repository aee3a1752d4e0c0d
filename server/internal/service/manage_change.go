package service

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// edit changes a part of the definition of an endpoint that exists.
func (s *Service) edit(
	ctx context.Context, call Call, name string, force bool, edit func(*config.Definition) error,
) (*endpoints.Stored, []*pb.GeneratedSecret, error) {
	return s.redefine(ctx, call, name, force, func(old *endpoints.Stored) (*config.Definition, error) {
		switch {
		case old == nil:
			return nil, unknownEndpoint(name)
		case old.Definition == nil:
			return nil, old.Problem
		}
		d := old.Definition.Copy()
		return d, edit(d)
	})
}

// redefine stores the definition that define makes of an endpoint, which is nil if
// it does not exist yet. With force, it may remove subscriptions that hold events.
func (s *Service) redefine(
	ctx context.Context, call Call, name string, force bool, define func(old *endpoints.Stored) (*config.Definition, error),
) (stored *endpoints.Stored, secrets []*pb.GeneratedSecret, _ error) {
	err := s.change(ctx, name, func(old *endpoints.Stored) (again bool, _ error) {
		d, err := define(old)
		if err != nil {
			return false, err
		}
		var before *config.Definition
		if old != nil {
			before = old.Definition
		}
		generated, err := d.Complete(before)
		if err != nil {
			return false, err
		}
		next, err := d.Endpoint(name, s.opts.Config(), s.opts.Keys)
		if err == nil {
			err = s.checkChange(ctx, call, old, next, force)
		}
		if err != nil {
			return false, err
		}
		secrets = describeGenerated(generated)
		stored, err = s.endpoints.Put(ctx, old, d, next)
		return errors.Is(err, endpoints.ErrChanged), err
	})
	return stored, secrets, err
}

// changeLocks run one server's changes to an endpoint one at a time, so that they do not make each other start again.
type changeLocks [256]sync.Mutex

var lockSeed = maphash.MakeSeed()

// change passes try the endpoint as it is in the store, and does so again for as long as another server changes it first.
func (s *Service) change(ctx context.Context, name string, try func(old *endpoints.Stored) (again bool, _ error)) error {
	if s.opts.Config().Endpoints[name] != nil {
		return fault.New(fault.ReadOnly, "endpoint %q comes from the server's config file: change it there", name)
	}
	if err := config.CheckRunTimeName(name); err != nil {
		return err
	}
	lock := &s.changeLocks[maphash.String(lockSeed, name)%uint64(len(s.changeLocks))]
	lock.Lock()
	defer lock.Unlock()
	for {
		old, err := s.endpoints.Read(ctx, name)
		switch {
		case err != nil:
			return err
		case old != nil && old.FromFile: // A reload has just added it.
			return endpoints.ErrChanged
		}
		if again, err := try(old); !again {
			return err
		}
	}
}

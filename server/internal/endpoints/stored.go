package endpoints

import (
	"errors"
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/keyring"
)

// Stored is an endpoint with all that is known of it.
type Stored struct {
	Name     string
	FromFile bool
	// Definition is nil if it cannot be decrypted.
	Definition *config.Definition
	// Endpoint is nil if there is a Problem.
	Endpoint *config.Endpoint
	Problem  error

	record record
}

// Describe returns the endpoint with a name, or nil. It leaves an idle endpoint idle.
func (r *Registry) Describe(name string) *Stored {
	cfg := r.opts.Config()
	if endpoint := cfg.Endpoints[name]; endpoint != nil {
		return &Stored{Name: name, FromFile: true, Definition: endpoint.Definition(), Endpoint: endpoint}
	}
	if e := r.entry(name); e != nil && e.isEndpoint() {
		return r.open(name, e.record, cfg, r.opts.Keyring())
	}
	return nil
}

// open decrypts and parses a record.
func (r *Registry) open(name string, rec record, cfg *config.Config, ring *keyring.Ring) *Stored {
	s := &Stored{Name: name, record: rec}
	text, err := decrypt(name, rec, ring)
	if err == nil {
		s.Definition, err = config.ParseDefinition(text)
	}
	if err == nil {
		s.Endpoint, err = s.Definition.Endpoint(name, cfg, r.opts.Keys)
	}
	if err != nil {
		s.Problem = fault.New(fault.EndpointBroken, "endpoint %q cannot be used until it is repaired or put again: %v", name, err)
	}
	return s
}

func decrypt(name string, rec record, ring *keyring.Ring) ([]byte, error) {
	switch {
	case rec.kind == damaged:
		return nil, errors.New("its record is damaged")
	case rec.keyID == "":
		return rec.definition, nil
	default:
		return ring.Decrypt(rec.keyID, name, rec.definition)
	}
}

// Version rises with each change, and is 0 for an endpoint that is nil or in the config file.
func (s *Stored) Version() uint64 { return s.stored().version }

// Created is when an endpoint was made at run time.
func (s *Stored) Created() time.Time { return time.UnixMicro(s.record.created) }

// Updated is when an endpoint that was made at run time last changed.
func (s *Stored) Updated() time.Time { return time.UnixMicro(s.record.updated) }

// Subscriptions names the subscriptions of a run-time endpoint, even if it is broken.
func (s *Stored) Subscriptions() []string { return s.stored().subscriptions }

// stored returns the record, which is the zero record for an endpoint that does not exist.
func (s *Stored) stored() record {
	if s == nil {
		return record{}
	}
	return s.record
}

// isCurrent reports whether rec is still the state that s was read in.
func (s *Stored) isCurrent(rec record) bool {
	read := s.stored()
	return rec.kind == read.kind && rec.version == read.version && rec.created == read.created
}

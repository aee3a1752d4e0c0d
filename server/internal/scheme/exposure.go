package scheme

import (
	"fmt"
	"slices"
	"strings"
)

// An event's ID, type and ordering key are shown to callers, and so is a malformed timestamp.
// This file keeps a caller who chooses where those are read from away from what Redact hides.

// CheckShownSource refuses a source that could read a credential from a delivery to s.
func (c *Catalog) CheckShownSource(s *Scheme, src Source) error { return c.checkShown(s, src.places) }

// CheckShownOptions refuses the options of s if one of them could read a credential from a delivery.
func (c *Catalog) CheckShownOptions(s *Scheme) error {
	var places source
	collect := func(p *part) bool {
		places = append(places, p.from...)
		return false
	}
	for _, f := range s.variants {
		if s.settings.Options["event_id"] != "" {
			f.id.any(collect)
		}
		if s.settings.Options["event_type"] != "" {
			f.eventType.any(collect)
		}
		if s.settings.Options["timestamp_header"] != "" {
			places = append(places, f.timestampFrom...)
		}
	}
	return c.checkShown(s, places)
}

func (c *Catalog) checkShown(s *Scheme, places source) error {
	if i := slices.IndexFunc(places, func(p place) bool { return c.mayHoldCredential(s, p) }); i >= 0 {
		return fmt.Errorf("the %s %s may hold a secret or a signature, so only the config file may read it; use a value from the body",
			kinds[places[i].kind].noun, quote(places[i].name))
	}
	return nil
}

func (c *Catalog) mayHoldCredential(s *Scheme, p place) bool {
	switch p.kind {
	case inField, inOption:
		return true
	case inJSON, inForm, inClaim:
		return false
	case inHeader:
		if plain := plainName(p.name); strings.HasSuffix(plain, "*") || isCredentialHeader(plain) || endsInAny(plain, urlHeaders) {
			return true
		}
	case inQuery:
		if slices.Contains(credentialParameters, plainName(p.name)) {
			return true
		}
	}
	// Every provider counts, because the sender may not be the one that the endpoint names.
	for _, other := range c.providers {
		if other.carriesSignature(p.kind, p.name) {
			return true
		}
	}
	return s.carriesSignature(p.kind, p.name)
}

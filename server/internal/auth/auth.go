// Package auth says who a caller is and what it may do.
package auth

import (
	"maps"
	"slices"
	"strings"
)

// Grant is a set of things that a caller may do.
type Grant uint16

// The grants, which `allow` lists in the config file.
const (
	Verify Grant = 1 << iota
	Sign
	Claim
	Enqueue
	Inbox
	Admin
	Manage
	Publish
)

var grantNames = []string{"verify", "sign", "claim", "enqueue", "inbox", "admin", "manage", "publish"}

// All holds every grant.
const All = Publish<<1 - 1

// ParseGrant returns the grant with that name.
func ParseGrant(name string) (Grant, bool) {
	for i, known := range grantNames {
		if name == known {
			return 1 << i, true
		}
	}
	return 0, false
}

// Names lists the grants in g as the config file spells them.
func (g Grant) Names() []string {
	var names []string
	for i, name := range grantNames {
		if g&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Caller is a service or person that the config file names. A nil *Caller
// is nobody, and may do nothing.
type Caller struct {
	Name   string
	grants Grant
	exact  map[string]bool
	prefix []string
}

// Unrestricted may do everything. It stands for anyone on a server that has no
// callers in its config, and for the server itself.
var Unrestricted = NewCaller("", All, []string{"*"})

// IngressPort is the authority that the ingress port acts on. Unlike any other
// caller, it has seen for itself the address that it gives as a delivery's.
var IngressPort = NewCaller("the ingress port", Enqueue|Claim, []string{"*"})

// NewCaller returns a caller that may use its grants on the endpoints and
// namespaces in names. A name that ends in * covers all that start with the rest.
func NewCaller(name string, grants Grant, names []string) *Caller {
	c := &Caller{Name: name, grants: grants, exact: map[string]bool{}}
	for _, name := range names {
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			c.prefix = append(c.prefix, prefix)
		} else {
			c.exact[name] = true
		}
	}
	return c
}

// Has reports whether the caller holds any grant in g.
func (c *Caller) Has(g Grant) bool {
	return c != nil && c.grants&g != 0
}

// MayUse reports whether the caller's names cover an endpoint or namespace.
// Only "*" covers the empty name.
func (c *Caller) MayUse(name string) bool {
	if c == nil {
		return false
	}
	if c.exact[name] {
		return true
	}
	for _, prefix := range c.prefix {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// MayUseSome reports whether the caller's names cover any name that starts with prefix.
func (c *Caller) MayUseSome(prefix string) bool {
	starts := func(name string) bool { return strings.HasPrefix(name, prefix) }
	return c != nil && (c.MayUse(prefix) || slices.ContainsFunc(c.prefix, starts) || slices.ContainsFunc(slices.Collect(maps.Keys(c.exact)), starts))
}

// Names yields each name that the caller may use, and whether it is a prefix that covers all names which start with it.
func (c *Caller) Names(yield func(name string, isPrefix bool) bool) {
	if c == nil {
		return
	}
	for name := range c.exact {
		if !yield(name, false) {
			return
		}
	}
	for _, prefix := range c.prefix {
		if !yield(prefix, true) {
			return
		}
	}
}

// String returns the caller's name, which is empty for nobody.
func (c *Caller) String() string {
	if c == nil {
		return ""
	}
	return c.Name
}

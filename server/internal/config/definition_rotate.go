package config

import (
	"cmp"
	"time"

	"github.com/hookseal/hookseal/server/internal/fault"
)

// Rotation says how to replace an owner's secret.
type Rotation struct {
	// Value is the new secret. If it is empty, one of the kind Generate is
	// generated, which defaults to the kind of the newest secret.
	Value, Generate string
	Now             time.Time
	// KeepOld is how long the other secrets stay in use.
	KeepOld time.Duration
}

// Rotate puts a new secret first in an owner's list, and drops those that have expired. Call Complete afterwards.
func (d *Definition) Rotate(owner SecretOwner, r Rotation) error {
	holder := lookUp(d.root, owner.path()...)
	if !isMapping(holder) || owner == (SecretOwner{}) && d.Provider() == "" {
		return fault.New(fault.InvalidArgument,
			"there is no secret to rotate here: name an endpoint that has a provider, a subscription that has a push, or a forward")
	}
	old, added := secretItems(holder), newSecretItem(nextSecretID(holder), time.Time{})
	switch {
	case r.Value != "":
		setKey(added, "value", newText(r.Value))
	case r.Generate == "" && len(old) > 0 && publicKeyOf(textAt(old[0], "value")) != "":
		setKey(added, "generate", newText(generateEd25519))
	default:
		setKey(added, "generate", newText(cmp.Or(r.Generate, generateHMAC)))
	}
	list := newList(added)
	for _, item := range old {
		until := r.Now.Add(r.KeepOld)
		if expires := expiryOf(item); !expires.IsZero() && expires.Before(until) {
			until = expires
		}
		if until.After(r.Now) {
			setKey(item, "expires", newTime(until))
			list.Content = append(list.Content, item)
		}
	}
	setKey(holder, "secrets", list)
	return nil
}

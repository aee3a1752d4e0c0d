package service

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/inboxes"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// checkChange checks what a valid definition alone cannot tell. The old endpoint is nil for a new one.
func (s *Service) checkChange(ctx context.Context, call Call, old *endpoints.Stored, next *config.Endpoint, force bool) error {
	if err := s.checkDestinations(call.Caller, old, next); err != nil {
		return err
	}
	if err := checkConditions(call.Caller, old, next); err != nil {
		return err
	}
	if err := s.endpoints.CheckFree(next); err != nil {
		return err
	}
	var added, removed []string
	for _, sub := range next.Subscriptions {
		if !slices.Contains(old.Subscriptions(), sub.Name) {
			added = append(added, sub.Namespace)
		}
	}
	for _, name := range old.Subscriptions() {
		if next.Subscription(name) == nil && !force {
			removed = append(removed, next.Name+"/"+name)
		}
	}
	if old == nil {
		// One inbox would not do, because the counts that list it may be older than another server's draining of it.
		under, err := s.inboxes.Page(ctx, inboxes.Query{Caller: auth.Unrestricted, Prefix: next.Name + "/", Limit: limit.Page})
		if err != nil {
			return err
		}
		added = append(added, next.Name)
		for _, inbox := range under.Inboxes {
			added = append(added, inbox.Name)
		}
	}
	if err := s.checkEmpty(ctx, call, added, fault.NameInUse, "%s already holds events: handle or discard them first, or use another name"); err != nil {
		return err
	}
	return s.checkEmpty(ctx, call, removed, fault.NotEmpty, "%s still holds events: let them be handled, or delete the subscription with force")
}

// checkDestinations checks each URL that is new. Whoever sets one gets the events, and so needs the grant to read them.
func (s *Service) checkDestinations(caller *auth.Caller, old *endpoints.Stored, next *config.Endpoint) error {
	namespaces := map[config.SecretOwner]string{{Forward: true}: next.Name}
	for _, sub := range next.Subscriptions {
		namespaces[config.SecretOwner{Subscription: sub.Name}] = sub.Namespace
	}
	for owner, namespace := range namespaces {
		to := next.Destination(owner)
		if to == nil || old != nil && old.Endpoint != nil && old.Endpoint.Destination(owner) != nil && old.Endpoint.Destination(owner).URL == to.URL {
			continue
		}
		if !caller.Has(auth.Inbox) || !caller.MayUse(namespace) {
			return fault.New(fault.PermissionDenied, "a URL gets the events of %q, so setting it needs the grant inbox on that name too; "+
				"add it to the caller %q in the server's config", namespace, caller.String())
		}
		if err := s.opts.Push.Client.Rule().CheckURL(to.URL); err != nil {
			return invalid("the URL for %q is refused: %v", namespace, err)
		}
	}
	return nil
}

// checkConditions checks each where that is new. Whoever sets one can test guesses at
// what events hold, by whether the subscription fills, and so needs the grant to read them.
func checkConditions(caller *auth.Caller, old *endpoints.Stored, next *config.Endpoint) error {
	same := func(a, b config.Condition) bool {
		return a.Source.String() == b.Source.String() && slices.Equal(a.Values, b.Values)
	}
	for _, sub := range next.Subscriptions {
		if len(sub.Where) == 0 || caller.Has(auth.Inbox) && caller.MayUse(sub.Namespace) {
			continue
		}
		if old == nil || old.Endpoint == nil || old.Endpoint.Subscription(sub.Name) == nil ||
			!slices.EqualFunc(old.Endpoint.Subscription(sub.Name).Where, sub.Where, same) {
			return fault.New(fault.PermissionDenied, "where reads the events of %q, so setting it needs the grant inbox on that name too; "+
				"add it to the caller %q in the server's config", sub.Namespace, caller.String())
		}
	}
	return nil
}

func (s *Service) checkEndpointEmpty(ctx context.Context, call Call, e *endpoints.Stored) error {
	prefix := e.Name + "/"
	counts, err := s.opts.Store.Counts(ctx, prefix) // Anything cheaper may be out of date, and a miss here would lose events.
	if err != nil {
		return err
	}
	namespaces := slices.AppendSeq([]string{e.Name}, maps.Keys(counts))
	for _, name := range e.Subscriptions() {
		namespaces = append(namespaces, prefix+name)
	}
	namespaces = slices.DeleteFunc(namespaces, s.endpoints.IsBeingPurged)
	return s.checkEmpty(ctx, call, namespaces, fault.NotEmpty, "%s still holds events: let them be handled, or delete the endpoint with force")
}

// checkEmpty fails with the message for the first namespace that holds an event. It scans, because counts may lag.
func (s *Service) checkEmpty(ctx context.Context, call Call, namespaces []string, reason fault.Reason, message string) error {
	for _, namespace := range namespaces {
		waiting, err := s.opts.Store.Groups(ctx, namespace, event.WaitingLane, "", 1)
		found := len(waiting) > 0
		// The queued lane is scanned twice, so that an event which is released meanwhile is not missed.
		for _, lane := range []event.Lane{event.QueuedLane, event.LeasedLane, event.DeadLane, event.QueuedLane} {
			if err == nil && !found {
				var page event.Page
				page, err = s.opts.Store.Scan(ctx, event.Range{Namespace: namespace, Lane: lane, Limit: 1})
				found = len(page.Places) > 0
			}
		}
		switch {
		case found && call.Caller.MayUse(namespace):
			return fault.New(reason, message, fmt.Sprintf("the inbox %q", namespace))
		case found:
			return fault.New(reason, message, "an inbox outside the caller's names")
		case err != nil:
			return err
		}
	}
	return nil
}

package service

import (
	"context"
	"strings"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// checkBacklog gives the refusal for a delivery's new event in a namespace, or
// nil if there is space. The subscription is nil unless the namespace is its inbox.
func (s *Service) checkBacklog(ctx context.Context, in *intake, namespace string, sub *config.Subscription) commit.Pending[error] {
	return s.checkBacklogPlus(ctx, in.caller, in.endpoint, namespace, sub, event.Counts{})
}

// checkBacklogPlus is checkBacklog for an inbox that held some more than it does.
func (s *Service) checkBacklogPlus(
	ctx context.Context, caller *auth.Caller, e *config.Endpoint, namespace string, sub *config.Subscription, more event.Counts,
) commit.Pending[error] {
	return commit.Chain(s.censuses.latest(s.opts.Store), func(c *census) commit.Pending[error] {
		return commit.Then(s.opts.Store.Count(ctx, namespace), func(own event.Counts) (refusal, _ error) {
			own = own.Plus(more, 1)
			sizeUnder := func(name string) event.Counts { return c.totals[name].Plus(c.inboxes[namespace], -1).Plus(own, 1) }
			family := event.Family(namespace)
			owner := family
			if strings.HasPrefix(namespace+"/", e.Name+"/") {
				owner = e.Name // A tenant's name has two segments.
			}
			seesAll := caller.MayUse(owner) && caller.MayUse(owner+"/*")
			switch total := sizeUnder(owner); {
			case isFull(total, e.Backlog):
				return backlogFull(owner, total, seesAll), nil
			case sub != nil && isFull(own, sub.Backlog), sub == nil && owner != namespace && hasItsShare(own, total, e.Backlog):
				return backlogFull(namespace, own, caller.MayUse(namespace)), nil
			case owner != family && hasItsShare(total, sizeUnder(family), s.opts.Config().Backlog):
				return backlogFull(owner, total, seesAll), nil
			default:
				return nil, nil
			}
		})
	})
}

// checkBacklogs gives the refusal of each subscription of a delivery's endpoint that is full.
func (s *Service) checkBacklogs(ctx context.Context, in *intake) commit.Pending[map[*config.Subscription]error] {
	e := in.endpoint
	checks := make([]commit.Pending[error], len(e.Subscriptions))
	for i, sub := range e.Subscriptions {
		checks[i] = s.checkBacklog(ctx, in, sub.Namespace, sub)
	}
	return commit.Then(commit.All(checks), func(refusals []error) (full map[*config.Subscription]error, _ error) {
		for i, refusal := range refusals {
			if refusal != nil {
				if full == nil {
					full = map[*config.Subscription]error{}
				}
				full[e.Subscriptions[i]] = refusal
			}
		}
		return full, nil
	})
}

func isFull(size event.Counts, most config.Backlog) bool {
	return size.Events() >= most.Events || size.Bytes >= most.Bytes
}

// hasItsShare reports whether a tenant holds nine tenths of the space that the
// other tenants leave it. So a tenant that is stuck never takes the last of a shared cap.
func hasItsShare(own, total event.Counts, most config.Backlog) bool {
	return own.Events() >= 9*(most.Events-total.Events()) || own.Bytes/9 >= most.Bytes-total.Bytes
}

// backlogFull gives the name and the size only to the log, unless the caller may use every inbox that they cover.
func backlogFull(inbox string, size event.Counts, callerMaySee bool) error {
	refusal := fault.New(fault.BacklogFull,
		"the inbox %q is full, with %d events in %d bytes: add workers, discard dead letters, or raise backlog in the config",
		inbox, size.Events(), size.Bytes)
	if callerMaySee {
		return refusal
	}
	return fault.Wrap(refusal, fault.BacklogFull, "an inbox that this event needs is full: try again later, or ask the server's operator")
}

package config

import (
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Subscription gets its own copy of each of an endpoint's events that matches it.
type Subscription struct {
	Name string
	// Namespace is its inbox, such as "billing/ledger".
	Namespace string
	// Types holds names and patterns with *. If it is empty, every type matches.
	Types []string
	// Where holds conditions that must all be met.
	Where []Condition
	// OrderBy is nil for a subscription whose events are not ordered.
	OrderBy *scheme.Source
	// SkipDead lets an ordering key move on past a dead event.
	SkipDead bool
	Retry    event.Retry
	Backlog  Backlog
	// Push is where its events are sent. It is nil if workers pull them.
	Push *Destination
}

// Condition is met by an event in which Source has one of Values.
type Condition struct {
	Source scheme.Source
	Values []string
}

// Matches reports whether the subscription wants an event, given its type and a way to read its values.
func (s *Subscription) Matches(eventType string, read func(scheme.Source) (string, bool)) bool {
	if len(s.Types) > 0 && !slices.ContainsFunc(s.Types, func(pattern string) bool { return match.Match(eventType, pattern) }) {
		return false
	}
	for _, c := range s.Where {
		if value, found := read(c.Source); !found || !slices.Contains(c.Values, value) {
			return false
		}
	}
	return true
}

// Subscription returns the endpoint's subscription with a name, or nil.
func (e *Endpoint) Subscription(name string) *Subscription {
	if i := slices.IndexFunc(e.Subscriptions, func(s *Subscription) bool { return s.Name == name }); i >= 0 {
		return e.Subscriptions[i]
	}
	return nil
}

// readSubscriptions reads the subscriptions of an endpoint whose events have a type, or have none.
func (l *loader) readSubscriptions(n node, e *Endpoint, typed bool) (subscriptions []*Subscription) {
	entries := n.entries()
	if len(entries) > limit.Subscriptions {
		n.fail("%d subscriptions are too many; keep at most %d", len(entries), limit.Subscriptions)
		return nil
	}
	for _, entry := range entries {
		// Equal shares of the endpoint's backlog keep a subscription that is stuck from filling the others'.
		count := int64(len(entries))
		share := Backlog{Events: max(1, e.Backlog.Events/count), Bytes: max(1, e.Backlog.Bytes/count)}
		subscriptions = append(subscriptions, l.readSubscription(entry, e, typed, share))
	}
	return subscriptions
}

func (l *loader) readSubscription(n node, e *Endpoint, typed bool, share Backlog) *Subscription {
	f := n.fields("types", "where", "order_by", "on_dead", "retry", "backlog", "push")
	s := &Subscription{
		Name:      n.key,
		Namespace: e.Name + "/" + n.key,
		Types:     readTypes(f["types"], typed),
		Where:     readWhere(f["where"]),
		Retry:     readRetry(f["retry"], e.Retry),
		Backlog:   readBacklog(f["backlog"], share),
		Push:      l.readPush(f["push"], e, n.key),
	}
	if !ValidName(s.Name) || len(s.Namespace) > limit.Namespace {
		n.fail("a subscription's name has no space, / or *, and is at most %d bytes together with its endpoint's", limit.Namespace-1)
	}
	if f["order_by"].value != nil {
		s.OrderBy = new(readSource(f["order_by"], f["order_by"].text()))
	}
	s.SkipDead = scalar(f["on_dead"], false, "block or skip", func(text string) (bool, bool) {
		return text == "skip", text == "skip" || text == "block"
	})
	if !f["on_dead"].empty() && s.OrderBy == nil {
		f["on_dead"].fail("says what a dead event does to its ordering key, so it needs order_by")
	}
	return s
}

func readTypes(n node, typed bool) (patterns []string) {
	switch {
	case n.value == nil:
		return nil
	case len(n.items()) == 0:
		n.fail("is empty, so no event would match; list the types, or remove this key to get them all")
	case !typed:
		n.fail("this provider's events have no type that Hookseal knows of; say where it is with options: {event_type: \"json:type\"}, or use where")
	}
	for _, item := range n.items() {
		pattern := item.text()
		switch {
		case pattern == "" || pattern != strings.TrimSpace(pattern) || strings.ContainsFunc(pattern, invisible):
			item.fail(`expected a type such as invoice.paid, or a pattern such as "invoice.*"`)
		case strings.ContainsAny(pattern, `?[]{}()|^$\`):
			item.fail("the only wildcard is *, which stands for any text; list each type or pattern by itself")
		case strings.Contains(pattern, ","):
			item.fail("holds a comma; put brackets around a list, as in [invoice.paid, charge.refunded]")
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func readWhere(n node) (conditions []Condition) {
	for _, entry := range n.entries() {
		c := Condition{Source: readSource(entry, entry.key)}
		for _, item := range entry.items() {
			c.Values = append(c.Values, item.text())
		}
		if len(c.Values) == 0 {
			entry.fail("has no value, so no event would match; give a value or a list of values")
		}
		conditions = append(conditions, c)
	}
	return conditions
}

func readSource(n node, text string) scheme.Source {
	source, err := scheme.ParseSource(text)
	if err != nil {
		n.fail("%s", shownQuotes(err.Error()))
	}
	return source
}

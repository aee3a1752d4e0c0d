package service

import (
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/order"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// reader reads one event's values.
type reader = func(scheme.Source) (value string, found bool)

func (in *intake) reader(i int) reader {
	return func(source scheme.Source) (string, bool) { return source.Read(in.request, &in.result, i) }
}

// orderKey returns an event's ordering key in a subscription, which may be nil, and reports whether it has one.
func orderKey(sub *config.Subscription, read reader) (_ order.Key, ordered bool) {
	if sub == nil || sub.OrderBy == nil {
		return order.Key{}, false
	}
	value, _ := read(*sub.OrderBy)
	return order.Key{Namespace: sub.Namespace, Value: event.OrderKey(value)}, value != ""
}

// joinOrder returns an event's place at the back of its ordering key, or the zero Order if it has none.
func joinOrder(joiner *order.Joiner, sub *config.Subscription, read reader, now time.Time) event.Order {
	key, ordered := orderKey(sub, read)
	if !ordered {
		return event.Order{}
	}
	return event.Order{Key: key.Value, Joined: joiner.Join(key, now), SkipDead: sub.SkipDead}
}

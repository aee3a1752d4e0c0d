package inboxes

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
)

// snapshot is every inbox at one time. It never changes.
type snapshot struct {
	byName []Inbox
	// backlogBefore and deadBefore have the sums over byName[:i], so that any span is added up in one step.
	backlogBefore, deadBefore []int64
	// rankings give the inboxes in each order other than by name.
	rankings map[pb.StatusOrder]func() []*Inbox
}

func (x *Index) newSnapshot(counts map[string]event.Counts) *snapshot {
	names := slices.AppendSeq(slices.Collect(maps.Keys(counts)), x.registry.AllPaused())
	slices.Sort(names)
	s := &snapshot{backlogBefore: []int64{0}, deadBefore: []int64{0}, rankings: map[pb.StatusOrder]func() []*Inbox{}}
	var backlog, dead int64
	for _, name := range slices.Compact(names) {
		if in, ok := x.inbox(name, counts[name]); ok {
			backlog, dead = backlog+in.backlog(), dead+in.dead()
			s.byName, s.backlogBefore, s.deadBefore = append(s.byName, in), append(s.backlogBefore, backlog), append(s.deadBefore, dead)
		}
	}
	for _, order := range []pb.StatusOrder{pb.StatusOrder_STATUS_ORDER_ATTENTION, pb.StatusOrder_STATUS_ORDER_MOST_DEAD} {
		s.rankings[order] = sync.OnceValue(func() []*Inbox { return s.rank([]span{{0, len(s.byName)}}, order) })
	}
	return s
}

// span is byName[from:to].
type span struct{ from, to int }

// spanOf returns the inboxes that have a name or, for a prefix, whose names start with it.
func (s *snapshot) spanOf(name string, isPrefix bool) span {
	from := s.search(func(other string) bool { return other >= name })
	return span{from, s.search(func(other string) bool { return other > name && (!isPrefix || !strings.HasPrefix(other, name)) })}
}

// search returns the position of the first name for which reached is true, as it must be for all after it.
func (s *snapshot) search(reached func(name string) bool) int {
	return sort.Search(len(s.byName), func(i int) bool { return reached(s.byName[i].Name) })
}

// choose returns the inboxes that a query covers on all its pages, as spans that are in order and do not overlap.
func (s *snapshot) choose(q Query) (chosen []span) {
	var allowed []span
	for name, isPrefix := range q.Caller.Names {
		allowed = append(allowed, s.spanOf(name, isPrefix))
	}
	slices.SortFunc(allowed, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	rest := s.spanOf(q.Prefix, true)
	for _, a := range allowed {
		if both := (span{max(a.from, rest.from), min(a.to, rest.to)}); both.from < both.to {
			chosen, rest.from = append(chosen, both), both.to
		}
	}
	return chosen
}

func (s *snapshot) totals(chosen []span) *pb.StatusTotals {
	totals := &pb.StatusTotals{}
	for _, c := range chosen {
		totals.Inboxes += uint64(c.to - c.from)
		totals.Backlog += uint64(s.backlogBefore[c.to] - s.backlogBefore[c.from])
		totals.Dead += uint64(s.deadBefore[c.to] - s.deadBefore[c.from])
	}
	return totals
}

// first returns up to n of the inboxes that a query covers, in its order.
func (s *snapshot) first(q Query, n int) (found []Inbox) {
	chosen := s.choose(q)
	if q.byName() {
		start := s.search(func(name string) bool { return name > q.After })
		for _, c := range chosen {
			inboxes := s.byName[min(max(c.from, start), c.to):c.to]
			found = append(found, inboxes[:min(len(inboxes), n-len(found))]...)
		}
		return found
	}
	var ranked []*Inbox
	if s.totals(chosen).GetInboxes() <= fewNamespaces {
		ranked = s.rank(chosen, q.Order) // That is quicker than looking for a few among all.
	} else {
		ranked = s.rankings[q.Order]()
	}
	for i := 0; i < len(ranked) && len(found) < n; i++ {
		if q.covers(ranked[i].Name) {
			found = append(found, *ranked[i])
		}
	}
	return found
}

// rank sorts some inboxes, the most urgent first.
func (s *snapshot) rank(chosen []span, order pb.StatusOrder) (ranked []*Inbox) {
	for _, c := range chosen {
		for i := c.from; i < c.to; i++ {
			ranked = append(ranked, &s.byName[i])
		}
	}
	slices.SortFunc(ranked, func(a, b *Inbox) int { return compareUrgency(order, a, b) })
	return ranked
}

package inboxes

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// Query asks for a page of the inboxes that a caller may use, and whose names have a prefix.
type Query struct {
	Caller *auth.Caller
	Prefix string
	// Order must be one of the enum's values.
	Order pb.StatusOrder
	// After is the last name on the page before. Only the order by name has more than one page.
	After string
	// Limit is the most inboxes to return, or 0 for all.
	Limit int
}

func (q Query) byName() bool { return q.Order == pb.StatusOrder_STATUS_ORDER_UNSPECIFIED }

func (q Query) covers(name string) bool {
	return strings.HasPrefix(name, q.Prefix) && q.Caller.MayUse(name)
}

// Page is the answer to a Query.
type Page struct {
	Inboxes []Inbox
	// Next is the After of the next page, or empty if none follows.
	Next string
	// Totals cover all the query's pages.
	Totals *pb.StatusTotals
}

// Page answers a query.
func (x *Index) Page(ctx context.Context, q Query) (page Page, err error) {
	n := q.Limit + 1 // One more shows whether a page follows.
	if q.Limit == 0 {
		n = math.MaxInt
	}
	s, changed := x.current()
	if s == nil || q.Limit == 0 {
		counts, err := x.store.Counts(ctx, q.Prefix)
		if err != nil {
			return page, err
		}
		s = x.newSnapshot(counts)
		page.Inboxes = s.first(q, n)
	} else if page.Inboxes, err = x.firstNow(ctx, s, changed, q, n); err != nil {
		return page, err
	}
	if page.Totals = s.totals(s.choose(q)); len(page.Inboxes) >= n {
		if page.Inboxes = page.Inboxes[:q.Limit]; q.byName() {
			page.Next = page.Inboxes[q.Limit-1].Name
		}
	}
	return page, nil
}

// firstNow is s.first for a snapshot that is out of date. It may return more than n.
func (x *Index) firstNow(ctx context.Context, s *snapshot, changed []*btree.Set[string], q Query, n int) (found []Inbox, err error) {
	if !q.byName() {
		found, err = x.read(ctx, candidates(s, changed, q, n))
		slices.SortFunc(found, func(a, b Inbox) int { return compareUrgency(q.Order, &a, &b) })
		return found, err
	}
	// Some of the candidates may have been emptied since, and then it takes more.
	for want := n; ; want *= 2 {
		names := candidates(s, changed, q, want)
		names = names[:min(want, len(names))]
		inboxes, err := x.read(ctx, names)
		if found = append(found, inboxes...); err != nil || len(found) >= n || len(names) < want {
			return found, err
		}
		q.After = names[len(names)-1]
	}
}

// candidates returns, sorted, the first n names for a query from a snapshot, and the first n from each set of changed ones.
func candidates(s *snapshot, changed []*btree.Set[string], q Query, n int) (names []string) {
	for _, in := range s.first(q, n) {
		names = append(names, in.Name)
	}
	for _, set := range changed {
		enough := len(names) + n
		set.Ascend(max(q.Prefix, q.After), func(name string) bool {
			if name > q.After && q.covers(name) {
				names = append(names, name)
			}
			return len(names) < enough && strings.HasPrefix(name, q.Prefix)
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// read returns those of some namespaces that are inboxes now.
func (x *Index) read(ctx context.Context, names []string) (inboxes []Inbox, _ error) {
	reads := make([]commit.Pending[event.Counts], len(names))
	for i, name := range names {
		reads[i] = x.store.Count(ctx, name)
	}
	counts, err := commit.All(reads).Wait(ctx)
	for i, c := range counts {
		if in, ok := x.inbox(names[i], c); ok {
			inboxes = append(inboxes, in)
		}
	}
	return inboxes, err
}
